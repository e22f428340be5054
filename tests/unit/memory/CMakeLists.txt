_warpcheck_unit_test(memory_test FOLDERS memory/stream SOURCES async_copy_test.cc rules_test.cc)
