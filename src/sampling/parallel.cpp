#include "parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

namespace bayesieve {
namespace {

constexpr std::chrono::milliseconds kPollInterval(100);

std::atomic<std::size_t>& get_thread_limit() {
  static std::atomic<std::size_t> limit{1024};
  return limit;
}

void run_tasks_serially(std::size_t task_count, const Task& task, const Poll& poll) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_poll_time = Clock::now() + kPollInterval;
  const StopCheck poll_if_due = [&] {
    if (Clock::now() >= next_poll_time) {
      poll();
      next_poll_time = Clock::now() + kPollInterval;
    }
    return false;
  };
  for (std::size_t index = 0; index < task_count; ++index) {
    poll_if_due();
    task(index, poll_if_due);
  }
}

void run_tasks_on_workers(std::size_t task_count, std::size_t worker_count, const Task& task,
                          const Poll& poll) {
  std::atomic<std::size_t> next_index{0};
  std::atomic<bool> is_cancelled{false};
  const StopCheck should_stop = [&] { return is_cancelled.load(); };
  const auto run_worker = [&] {
    for (std::size_t index = next_index++; index < task_count && !is_cancelled;
         index = next_index++) {
      task(index, should_stop);
    }
  };
  // A future from std::async joins its thread when it is destroyed.
  std::vector<std::future<void>> workers;
  try {
    while (workers.size() < worker_count) {
      workers.push_back(std::async(std::launch::async, run_worker));
    }
    for (auto& worker : workers) {
      while (worker.wait_for(kPollInterval) != std::future_status::ready) poll();
      worker.get();
    }
  } catch (...) {
    is_cancelled = true;
    throw;
  }
}

}  // namespace

std::size_t set_thread_limit(std::size_t limit) { return get_thread_limit().exchange(limit); }

void run_tasks(std::size_t task_count, std::size_t thread_count, const Task& task,
               const Poll& poll) {
  const std::size_t worker_count = std::min({task_count, thread_count, get_thread_limit().load()});
  if (worker_count <= 1) return run_tasks_serially(task_count, task, poll);
  run_tasks_on_workers(task_count, worker_count, task, poll);
}

void run_batches(std::size_t item_count, std::size_t batch_size, std::size_t thread_count,
                 const std::function<void(std::size_t, std::size_t)>& task, const Poll& poll) {
  if (item_count <= batch_size) return task(0, item_count);
  const auto run_batch = [&](std::size_t index, const StopCheck& /*should_stop*/) {
    task(index * batch_size, std::min((index + 1) * batch_size, item_count));
  };
  run_tasks((item_count - 1) / batch_size + 1, thread_count, run_batch, poll);
}

}  // namespace bayesieve
