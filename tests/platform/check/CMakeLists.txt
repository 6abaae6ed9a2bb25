maia_test(race_logic_test SOURCES race_logic_test.cpp LINK maia_race_logic)
