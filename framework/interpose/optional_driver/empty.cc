// A library needs a source. CMakeLists.txt says what these two are for.
