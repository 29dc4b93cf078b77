// Runs a kernel of the model on each core in turn, up to its next SyncAll or its end.
#pragma once

#include <ucontext.h>

#include <functional>
#include <memory>
#include <vector>

namespace model {

// A core that is not running: its state, and its place in the kernel.
struct Parked {
    Core state;
    ucontext_t context;
    char stack[1 << 20];
};

inline std::function<void()> kernel;
inline ucontext_t scheduler, *running;
inline bool at_barrier;
inline const char* complaint;  // What went wrong in the last launch, or null.

inline void wait_for_other_cores()
{
    at_barrier = true;
    swapcontext(running, &scheduler);
}

inline void run_core()
{
    try {
        kernel();
        finish_core();
    } catch (const char* thrown) {
        complaint = thrown;
    }
}

// The last core goes first, the reverse of the interpreter.
inline void run_cores(int64_t count)
{
    std::vector<std::unique_ptr<Parked>> cores;
    for (int64_t index = count - 1; index >= 0; --index) {
        Parked& parked = *cores.emplace_back(new Parked);
        start_core(index, count);
        parked.state = core;
        getcontext(&parked.context);
        parked.context.uc_stack = {parked.stack, 0, sizeof parked.stack};
        parked.context.uc_link = &scheduler;
        makecontext(&parked.context, run_core, 0);
    }
    complaint = nullptr;
    for (int64_t waiting = count; waiting > 0 && !complaint;) {
        waiting = 0;
        for (auto& parked : cores) {
            core = parked->state, running = &parked->context, at_barrier = false;
            swapcontext(&scheduler, running);
            parked->state = core, waiting += at_barrier;
        }
        if (waiting % count && !complaint) complaint = "a core misses SyncAll";
    }
}

// Stands for `function<<<cores, 0, stream>>>`, which is not C++.
template <typename... Parameters>
auto launch(void (*function)(Parameters...), uint32_t cores, int, void* stream)
{
    return [=](Parameters... arguments) {
        kernel = [=] { function(arguments...); };
        run_cores(cores);
    };
}

}  // namespace model
