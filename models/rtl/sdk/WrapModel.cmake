# cmake -D FOLDER=... -P WrapModel.cmake
# Turns what Verilator has written to FOLDER into FOLDER/plugin.cpp, which is the whole plug-in, and
# FOLDER/plugin.d, which names the files that Verilator read.

cmake_minimum_required(VERSION 3.25)

set(text "#include \"rtl_instance.hpp\"\n")
file(GLOB sources RELATIVE ${FOLDER} ${FOLDER}/Vmodel*.cpp)
foreach(source IN LISTS sources)
    string(APPEND text "#include \"${source}\"\n")
endforeach()

string(APPEND text "\nstatic std::vector<maia::RtlPort> list_ports(Vmodel& model) {\n    return {\n")
file(READ ${FOLDER}/Vmodel.h header)
set(port "VL_(IN|OUT|INOUT)(8|16|64|W|)\\(&([A-Za-z0-9_]+),([0-9]+),([0-9]+)")
string(REGEX MATCHALL "${port}" declarations "${header}")
foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "${port}" declaration "${declaration}")
    string(COMPARE EQUAL ${CMAKE_MATCH_1} IN is_input)
    set(member ${CMAKE_MATCH_3})
    # Verilator disguises the keywords of C++, and doubled underscores.
    string(REPLACE __SYM__ "" name ${member})
    string(REPLACE __05F _ name ${name})
    string(APPEND text "        {\"${name}\", ${is_input}, ${CMAKE_MATCH_4}, ${CMAKE_MATCH_5}, "
                       "&model.${member}},\n")
endforeach()
string(APPEND text [=[
    };
}

extern "C" [[gnu::visibility("default")]] const maia::RtlTable maia_rtl_plugin =
    maia::RtlInstance<Vmodel, list_ports>::table();
]=])
file(WRITE ${FOLDER}/plugin.cpp "${text}")

# Verilator's own rule does not escape spaces, but its record of the files that it read quotes them.
string(REPLACE " " "\\ " rule "${FOLDER}/plugin.cpp:")
file(STRINGS ${FOLDER}/Vmodel__verFiles.dat records REGEX "^S " ENCODING UTF-8)
foreach(record IN LISTS records)
    string(REGEX REPLACE "^[^\"]*\"(.*)\"$" "\\1" input "${record}")
    cmake_path(ABSOLUTE_PATH input)
    if(EXISTS ${input})
        string(REPLACE " " "\\ " input "${input}")
        string(APPEND rule " ${input}")
    endif()
endforeach()
file(WRITE ${FOLDER}/plugin.d "${rule}\n")
