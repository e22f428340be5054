_warpcheck_unit_test(report_test FOLDERS report
  SOURCES cures_test.cc explanation_test.cc json_test.cc places_test.cc)
