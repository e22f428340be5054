#include <warpcheck/assertions.h>

#include <string>

namespace warpcheck::internal {

void Assertion::Record(const testing::AssertionResult& result) {
  done_ = static_cast<bool>(result);
  if (!done_) failure_ = std::string(text_) + "\n" + result.message();
}

void Assertion::Record(const Error& error) {
  failure_ = std::string(text_) + "\n   Error: " + error.what();
}

const char* Assertion::Report() {
  done_ = true;
  return failure_.c_str();
}

}  // namespace warpcheck::internal
