# Another process on the GPU would evict the data that this test expects to find in L2.
set_tests_properties(HardwareCounters.L2StartsColdUnlessItIsToBeWarm PROPERTIES RUN_SERIAL ON)

# A fault on the GPU is suspected of ending the contexts of processes that are starting CUPTI.
set_tests_properties(Fault.IsAnErrorAndNeverANumber PROPERTIES RUN_SERIAL ON)
