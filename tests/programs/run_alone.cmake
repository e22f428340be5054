# Another process on the GPU would evict the data that this test expects to find in L2.
set_tests_properties(HardwareCounters.L2StartsColdUnlessItIsToBeWarm PROPERTIES RUN_SERIAL ON)

# A fault on the GPU can end the context of another process that is starting its counters.
set_tests_properties(Fault.IsAnErrorAndNeverANumber PROPERTIES RUN_SERIAL ON)
