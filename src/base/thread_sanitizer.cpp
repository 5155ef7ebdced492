#ifdef __SANITIZE_THREAD__

#include <pthread.h>
#include <sched.h>
#include <cerrno>
#include <ctime>
#include <utility>

// GCC 12's ThreadSanitizer does not see this function take a lock, and std::timed_mutex calls it.
extern "C" int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                       const timespec* deadline) noexcept {
  while (pthread_mutex_trylock(mutex) != 0) {
    timespec now{};
    clock_gettime(clock, &now);
    if (std::pair(now.tv_sec, now.tv_nsec) >= std::pair(deadline->tv_sec, deadline->tv_nsec))
      return ETIMEDOUT;
    sched_yield();
  }
  return 0;
}

#endif
