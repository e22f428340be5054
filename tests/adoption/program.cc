// A program with no tests. Its arguments are steps, such as "push=forward gather=2 pop exit=3".

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include "kernels.h"

namespace {

void GatherInDomain(const std::string& name) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA(name.c_str());
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringW(domain, L"wide é€😀");
  nvtxDomainRangePushEx(domain, &event);
  Gather(1);
  nvtxDomainRangePop(domain);
}

// Launches once in a range of each form that no other step has, and then once outside them.
void GatherInOtherForms() {
  nvtxDomainHandle_t domain = nvtxDomainCreateW(L"mine");
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event};
  const auto gather_in_pushed = [](int) {
    Gather(1);
    nvtxRangePop();
  };
  const auto gather_in_started = [](nvtxRangeId_t range) {
    Gather(1);
    nvtxRangeEnd(range);
  };
  gather_in_pushed(nvtxRangePushW(L"PushW"));
  gather_in_started(nvtxRangeStartW(L"StartW"));
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "PushEx";
  gather_in_pushed(nvtxRangePushEx(&event));
  event.messageType = NVTX_MESSAGE_TYPE_UNICODE;
  event.message.unicode = L"StartEx";
  gather_in_started(nvtxRangeStartEx(&event));
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "DomainStartEx");
  const nvtxRangeId_t range = nvtxDomainRangeStartEx(domain, &event);
  Gather(1);
  nvtxDomainRangeEnd(domain, range);
  Gather(1);
}

void Step(const std::string& verb, const std::string& text) {
  static nvtxRangeId_t started = 0;
  const auto number = static_cast<int>(std::strtol(text.c_str(), nullptr, 10));
  if (verb == "gather") Gather(number);
  if (verb == "fill") Fill(number);
  if (verb == "set") {
    void* memory = nullptr;
    cudaMalloc(&memory, number);
    cudaMemset(memory, 0, number);
  }
  if (verb == "push") nvtxRangePushA(text.c_str());
  if (verb == "pop") nvtxRangePop();
  if (verb == "start") started = nvtxRangeStartA(text.c_str());
  if (verb == "end") nvtxRangeEnd(started);
  if (verb == "domain") GatherInDomain(text);
  if (verb == "forms") GatherInOtherForms();
  if (verb == "thread") {
    std::thread([&] {
      if (!text.empty()) nvtxRangePushA(text.c_str());
      Gather(1);
    }).join();
  }
  if (verb == "fork") {
    if (fork() == 0) {
      if (number != 0) Gather(number);
      std::exit(0);
    }
    wait(nullptr);
  }
  if (verb == "reset") cudaDeviceReset();
  if (verb == "atexit") std::atexit([] { Gather(1); });
  if (verb == "print") std::puts(text.c_str());
  if (verb == "exit") std::exit(number);
  if (verb == "_exit") _exit(number);
  if (verb == "terminate") {
    kill(getppid(), SIGTERM);
    sleep(60);
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    const std::size_t equals = step.find('=');
    Step(step.substr(0, equals), equals == std::string::npos ? "" : step.substr(equals + 1));
  }
}
