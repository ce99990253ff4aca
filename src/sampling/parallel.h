#ifndef BAYESIEVE_SAMPLING_PARALLEL_H
#define BAYESIEVE_SAMPLING_PARALLEL_H

#include <cstddef>
#include <functional>

namespace bayesieve {

// Runs on the calling thread about ten times a second. It throws to cancel the work.
using Poll = std::function<void()>;

// A long task calls this often, and returns once it is true. In a serial run it calls the Poll, so
// it may throw.
using StopCheck = std::function<bool()>;

using Task = std::function<void(std::size_t index, const StopCheck& should_stop)>;

// Limits the threads of every later run in this process, and returns the previous limit.
std::size_t set_thread_limit(std::size_t limit);

// Runs tasks 0 to task_count - 1, and rethrows any exception here. One task or one thread runs on
// the calling thread.
void run_tasks(std::size_t task_count, std::size_t thread_count, const Task& task,
               const Poll& poll);

// Runs `task(first, end)` over consecutive ranges of at most `batch_size` items.
void run_batches(std::size_t item_count, std::size_t batch_size, std::size_t thread_count,
                 const std::function<void(std::size_t first, std::size_t end)>& task,
                 const Poll& poll);

}  // namespace bayesieve

#endif
