add_executable(maia-llm
    checkpoint.cpp config.cpp files.cpp forward.cpp generator.cpp loader.cpp main.cpp model.cpp
    node.cpp options.cpp partition.cpp placement.cpp program.cpp report.cpp schedule.cpp)
target_link_libraries(maia-llm PRIVATE
    libmaia maia_base Boost::program_options nlohmann_json::nlohmann_json)
target_precompile_headers(maia-llm REUSE_FROM maia_pch_plain)

configure_file(prompt.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/maia-prompt COPYONLY)
