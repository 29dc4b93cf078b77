// Runs a kernel of the model on each core in turn, with its arguments given as 64-bit words.
#pragma once

#include <utility>

#include "kernel_operator.h"

namespace model {

template <typename... Parameters, size_t... positions>
void call(void (*kernel)(Parameters...), const uint64_t* words, std::index_sequence<positions...>)
{
    kernel((Parameters)words[positions]...);
}

// Returns what went wrong, or null. The last core goes first, the reverse of the interpreter.
template <typename... Parameters>
const char* launch(void (*kernel)(Parameters...), const uint64_t* words, int64_t cores)
{
    try {
        for (int64_t index = cores - 1; index >= 0; --index) {
            start_core(index, cores);
            call(kernel, words, std::index_sequence_for<Parameters...>());
            finish_core();
        }
    } catch (const char* complaint) {
        return complaint;
    }
    return nullptr;
}

}  // namespace model
