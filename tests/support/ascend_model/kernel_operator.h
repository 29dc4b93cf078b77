// A functional model of the Ascend C calls that tilehist emits, for an ordinary C++17 compiler.
//
// It is as strict as the vendor's signatures: registers and masks are non-const references,
// element types must agree, and template arguments come in the vendor's order. At run time it
// throws a message on a misaligned or stray address, an unpaired flag or a counter overflow.
// Everything happens at once and in order, so races are left to the interpreter.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#define __global__
#define __vector__
#define __aicore__
#define __mix__(cubes, vectors)
#define __schedmode__(mode)
#define __gm__
#define __ubuf__
#define __simd_vf__

enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5 };
enum pipe_t { PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };

namespace model {

constexpr uint32_t kLocalBytes = 248 * 1024;
constexpr uint32_t kBlockBytes = 32;
constexpr uint8_t kJunk = 0xA5;

struct Core {
    alignas(kBlockBytes) uint8_t local[kLocalBytes];
    bool flags[12][6];
    int64_t index, count, stream_bytes;
    bool initialised, in_vector_function;
};
inline Core core;
inline void wait_for_other_cores();

inline void require(bool condition, const char* complaint)
{
    if (!condition) throw complaint;
}

inline void check_local(const void* pointer, uint64_t size, uint32_t alignment = kBlockBytes)
{
    uint64_t address = uint64_t(pointer) - uint64_t(core.local);
    require(address <= kLocalBytes && size <= kLocalBytes - address, "outside local memory");
    require(address % alignment == 0, "misaligned local address");
}

inline void start_core(int64_t index, int64_t count)
{
    std::memset(&core, 0, sizeof core);
    std::memset(core.local, kJunk, kLocalBytes);
    core.index = index;
    core.count = count;
}

inline void finish_core()
{
    require(core.initialised, "InitSocState was not called");
    for (auto& pair : core.flags)
        for (bool raised : pair) require(!raised, "a flag is left set");
}

}  // namespace model

template <auto function, typename... Arguments>
void asc_vf_call(Arguments... arguments)
{
    static_assert(((std::is_pointer_v<Arguments> || std::is_arithmetic_v<Arguments>) && ...));
    model::core.in_vector_function = true;
    function(arguments...);
    model::core.in_vector_function = false;
}

namespace AscendC {

enum class TPosition { VECCALC };
enum class CMPMODE { LT, GT, EQ, LE, GE, NE };
enum class SpecialPurposeReg { AR };
enum class HardEvent {
    S_V, S_MTE2, S_MTE3, V_S, V_MTE2, V_MTE3, MTE2_S, MTE2_V, MTE2_MTE3, MTE3_S, MTE3_V, MTE3_MTE2
};

inline void InitSocState() { model::core.initialised = true; }
inline int64_t GetBlockIdx() { return model::core.index; }
inline int64_t GetBlockNum() { return model::core.count; }

template <SpecialPurposeReg>
int64_t GetSpr() { return model::core.stream_bytes; }

template <pipe_t>
void PipeBarrier() {}

inline void SyncAll() { model::wait_for_other_cores(); }

template <typename T>
T ReadGmByPassDCache(T* address) { return *address; }

template <typename T>
void WriteGmByPassDCache(T* address, T value) { *address = value; }

template <HardEvent event>
void SetFlag(int32_t id)
{
    model::require(0 <= id && id < 6 && !model::core.flags[int(event)][id], "bad SetFlag");
    model::core.flags[int(event)][id] = true;
}

template <HardEvent event>
void WaitFlag(int32_t id)
{
    model::require(0 <= id && id < 6 && model::core.flags[int(event)][id], "WaitFlag never ends");
    model::core.flags[int(event)][id] = false;
}

template <typename T>
class GlobalTensor {
public:
    void SetGlobalBuffer(T* buffer) { data_ = buffer; }
    T* GetPhyAddr() const { return data_; }
    T GetValue(uint64_t offset) const { return data_[offset]; }
    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor view;
        view.data_ = data_ + offset;
        return view;
    }

private:
    T* data_ = nullptr;
};

template <typename T>
class LocalTensor {
public:
    LocalTensor() = default;
    LocalTensor(TPosition, uint32_t address, uint32_t count) : address_(address), count_(count)
    {
        model::check_local(model::core.local + address, uint64_t(count) * sizeof(T));
        model::require(count * sizeof(T) % model::kBlockBytes == 0, "a LocalTensor of part blocks");
    }
    uint64_t GetPhyAddr() const { return uint64_t(model::core.local + address_); }
    uint32_t GetSize() const { return count_; }
    T GetValue(uint32_t offset) const { return *(T*)(*this)[offset].GetPhyAddr(); }
    template <typename S>
    void SetValue(uint32_t offset, S value) const { *(T*)(*this)[offset].GetPhyAddr() = value; }
    LocalTensor operator[](uint32_t offset) const
    {
        model::require(offset < count_, "outside a LocalTensor");
        LocalTensor view;
        view.address_ = address_ + offset * sizeof(T);
        view.count_ = count_ - offset;
        return view;
    }

private:
    uint32_t address_ = 0, count_ = 0;
};

struct DataCopyExtParams {
    uint16_t blockCount;
    uint32_t blockLen;
    int64_t srcStride, dstStride;
    uint32_t rsv;
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad;
    uint8_t leftPadding, rightPadding;
    T paddingValue;
};

}  // namespace AscendC

namespace model {

template <typename T>
uint8_t* copied_bytes(const AscendC::LocalTensor<T>& local, const AscendC::DataCopyExtParams& extent)
{
    require(extent.blockCount == 1, "only copies of one block are modelled");
    require(extent.blockLen > 0 && extent.blockLen % sizeof(T) == 0, "bad blockLen");
    require(extent.blockLen <= local.GetSize() * sizeof(T), "a copy overruns its LocalTensor");
    check_local((void*)local.GetPhyAddr(), extent.blockLen);
    return (uint8_t*)local.GetPhyAddr();
}

}  // namespace model

namespace AscendC {

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& extent, const DataCopyPadExtParams<T>& padding)
{
    model::require(!padding.isPad, "padding is not modelled");
    uint8_t* bytes = model::copied_bytes(dst, extent);
    std::memcpy(bytes, src.GetPhyAddr(), extent.blockLen);
    std::memset(bytes + extent.blockLen, model::kJunk, -extent.blockLen % model::kBlockBytes);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& extent)
{
    std::memcpy(dst.GetPhyAddr(), model::copied_bytes(src, extent), extent.blockLen);
}

}  // namespace AscendC

#include "launch.h"
#include "registers.h"
