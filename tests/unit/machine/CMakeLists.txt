_warpcheck_unit_test(machine_test FOLDERS model/loader report SOURCES
  control_test.cc
  forms_test.cc
  host_threads_test.cc
  instructions_test.cc
  machine.cc
  memory_test.cc
  op_test.cc
  ptxas_test.cc
  request_stream_test.cc
  tma_test.cc
  wgmma_test.cc)
