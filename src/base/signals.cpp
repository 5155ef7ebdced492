#include "base/signals.h"

#include <sys/signalfd.h>

#include <csignal>

#include "base/error.h"

namespace assay {

Descriptor catch_ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  Descriptor caught(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!caught) throw system_failure("watch for signals");
  return caught;
}

void block_signals_in_thread() {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace assay
