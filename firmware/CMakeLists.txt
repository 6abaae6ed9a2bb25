# All that would ship with the silicon.
