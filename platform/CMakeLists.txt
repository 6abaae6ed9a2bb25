# What turns the models into a tool.
