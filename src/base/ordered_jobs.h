#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace assay {

// Jobs that are worked on side by side, and finished in the order in which they were taken. Each
// thread reuses one Job, so memory does not grow with their number.
template <class Job>
class OrderedJobs {
 public:
  struct Steps {
    std::function<bool(Job&)> take;    // One at a time. Returns false when none is left.
    std::function<void(Job&)> work;    // Any number at a time.
    std::function<void(Job&)> finish;  // One at a time, in order.
  };

  // Throws what the earliest job that failed threw. The calling thread is one of the `threads`.
  static void run(std::size_t threads, Steps steps) {
    OrderedJobs jobs(std::move(steps));
    {
      std::vector<std::jthread> others;
      while (others.size() + 1 < threads) others.emplace_back([&jobs] { jobs.serve(); });
      jobs.serve();
    }
    if (jobs.failure_) std::rethrow_exception(jobs.failure_);
  }

 private:
  explicit OrderedJobs(Steps steps) : steps_(std::move(steps)) {}

  void serve() {
    for (Job job;;) {
      std::exception_ptr failure;
      std::size_t ticket = 0;
      try {
        {
          const std::scoped_lock lock(taking_);
          if (!std::exchange(has_more_, false)) return;
          ticket = tickets_++;
          has_more_ = steps_.take(job);
          if (!has_more_) return;
        }
        steps_.work(job);
      } catch (...) {
        failure = std::current_exception();
      }
      if (!finish(job, ticket, failure)) return;
    }
  }

  bool finish(Job& job, std::size_t ticket, const std::exception_ptr& failure) {
    std::unique_lock lock(finishing_);
    turn_taken_.wait(lock, [&] { return turn_ == ticket; });
    try {
      if (!failure_) failure_ = failure;
      if (!failure_) steps_.finish(job);
    } catch (...) {
      failure_ = std::current_exception();
    }
    ++turn_;
    turn_taken_.notify_all();
    return !failure_;
  }

  Steps steps_;
  std::mutex taking_;
  bool has_more_ = true;
  std::size_t tickets_ = 0;
  std::mutex finishing_;
  std::condition_variable turn_taken_;
  std::size_t turn_ = 0;
  std::exception_ptr failure_;
};

}  // namespace assay
