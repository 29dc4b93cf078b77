// The register API of the model. Results are built aside, because they may alias the sources.
#pragma once

namespace AscendC::Reg {

struct DefaultType {};
enum class MaskPattern { ALL };
enum class HighLowPart { LOWEST, HIGHEST };
enum class LoadDist { DIST_NORM, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32 };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class ReduceType { SUM, MAX, MIN };
enum class MemType { VEC_ALL };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };

template <typename T>
struct RegTensor {
    using Element = T;
    static constexpr int kLanes = 256 / sizeof(T);
    RegTensor()
    {
        model::require(model::core.in_vector_function, "a register outside a vector function");
        std::memset(lanes, model::kJunk, sizeof lanes);
    }
    T lanes[kLanes];
};

// Lane i of a type of w bytes is governed by bit i * w.
struct MaskReg {
    bool bits[256];
};

struct UnalignRegForStore {
    uint8_t held[model::kBlockBytes];
    int64_t stored = 0, held_bytes = 0;
};

// The element of register type R. An explicit T must be that type.
template <typename T, typename R>
using Agreed = std::enable_if_t<
    std::is_same_v<T, DefaultType> || std::is_same_v<T, typename R::Element>, typename R::Element>;

template <typename T, MaskPattern = MaskPattern::ALL>
MaskReg CreateMask()
{
    MaskReg mask{};
    for (int bit = 0; bit < 256; bit += sizeof(T)) mask.bits[bit] = true;
    return mask;
}

template <typename T>
MaskReg UpdateMask(uint32_t& count)
{
    MaskReg mask{};
    for (int bit = 0; bit < 256 && count > 0; bit += sizeof(T), --count) mask.bits[bit] = true;
    return mask;
}

template <HighLowPart part = HighLowPart::LOWEST>
void UnPack(MaskReg& dst, MaskReg& src)
{
    MaskReg wide{};
    for (int i = 0; i < 128; ++i) wide.bits[2 * i] = src.bits[i + 128 * int(part)];
    dst = wide;
}

inline void And(MaskReg& dst, MaskReg& lhs, MaskReg& rhs, MaskReg& mask)
{
    for (int i = 0; i < 256; ++i) dst.bits[i] = mask.bits[i] && lhs.bits[i] && rhs.bits[i];
}

inline void Or(MaskReg& dst, MaskReg& lhs, MaskReg& rhs, MaskReg& mask)
{
    for (int i = 0; i < 256; ++i) dst.bits[i] = mask.bits[i] && (lhs.bits[i] || rhs.bits[i]);
}

inline void Xor(MaskReg& dst, MaskReg& lhs, MaskReg& rhs, MaskReg& mask)
{
    for (int i = 0; i < 256; ++i) dst.bits[i] = mask.bits[i] && lhs.bits[i] != rhs.bits[i];
}

// `Other` is the type of the second source's lanes.
#define MODEL_BINARY(Name, narrowest, Other, expression)                       \
    template <typename T = DefaultType, typename R, typename E = Agreed<T, R>> \
    void Name(R& dst, R& lhs, RegTensor<Other>& rhs, MaskReg& mask)            \
    {                                                                          \
        static_assert(8 * sizeof(E) >= narrowest);                             \
        for (int i = 0; i < R::kLanes; ++i) {                                  \
            uint64_t a = lhs.lanes[i], b = E(rhs.lanes[i]);                    \
            bool active = mask.bits[i * sizeof(E)];                            \
            dst.lanes[i] = E(expression);                                      \
        }                                                                      \
    }
#define MODEL_SAME typename R::Element
#define MODEL_SIGNED std::make_signed_t<typename R::Element>
MODEL_BINARY(Add, 8, MODEL_SAME, active ? a + b : 0)
MODEL_BINARY(Sub, 8, MODEL_SAME, active ? a - b : 0)
MODEL_BINARY(Mul, 16, MODEL_SAME, active ? a * b : 0)
MODEL_BINARY(Div, 16, MODEL_SAME, active ? (b ? a / b : model::kJunk) : 0)
MODEL_BINARY(ShiftLeft, 8, MODEL_SIGNED, active ? (b < 8 * sizeof(E) ? a << b : model::kJunk) : 0)
MODEL_BINARY(ShiftRight, 8, MODEL_SIGNED, active ? (b < 8 * sizeof(E) ? a >> b : model::kJunk) : 0)
MODEL_BINARY(Min, 8, MODEL_SAME, active ? (a < b ? a : b) : 0)
MODEL_BINARY(Max, 8, MODEL_SAME, active ? (a > b ? a : b) : 0)
MODEL_BINARY(And, 8, MODEL_SAME, active ? a & b : 0)
MODEL_BINARY(Or, 8, MODEL_SAME, active ? a | b : 0)
MODEL_BINARY(Xor, 8, MODEL_SAME, active ? a ^ b : 0)
MODEL_BINARY(Select, 8, MODEL_SAME, active ? a : b)
#undef MODEL_SIGNED
#undef MODEL_SAME
#undef MODEL_BINARY

template <typename T = DefaultType, typename R, typename = Agreed<T, R>>
void Move(R& dst, R& src)
{
    dst = src;
}

template <typename T = DefaultType, typename S, typename R, typename E = Agreed<T, R>>
void Duplicate(R& dst, S scalar)
{
    static_assert(sizeof(S) == sizeof(E));
    for (E& lane : dst.lanes) lane = scalar;
}

template <typename T = DefaultType, typename S, typename R, typename E = Agreed<T, R>>
void Arange(R& dst, S start)
{
    static_assert(std::is_signed_v<E> && std::is_same_v<S, E>);
    for (int i = 0; i < R::kLanes; ++i) dst.lanes[i] = E(uint64_t(start) + i);
}

template <typename T = DefaultType, typename R, typename E = Agreed<T, R>>
void Duplicate(R& dst, R& src, MaskReg& mask)
{
    E first = src.lanes[0];
    for (int i = 0; i < R::kLanes; ++i) dst.lanes[i] = mask.bits[i * sizeof(E)] ? first : 0;
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename R,
          typename E = Agreed<T, R>>
void Compare(MaskReg& dst, R& lhs, R& rhs, MaskReg& mask)
{
    MaskReg found{};
    for (int i = 0; i < R::kLanes; ++i) {
        E a = lhs.lanes[i], b = rhs.lanes[i];
        bool by_mode[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
        found.bits[i * sizeof(E)] = mask.bits[i * sizeof(E)] && by_mode[int(mode)];
    }
    dst = found;
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename R, typename S>
void Compares(MaskReg& dst, R& src, S scalar, MaskReg& mask)
{
    R everywhere;
    Duplicate<T>(everywhere, scalar);
    Compare<T, mode>(dst, src, everywhere, mask);
}

template <ReduceType type, typename D, typename R, typename E = typename D::Element>
void Reduce(D& dst, R src, MaskReg mask)
{
    constexpr size_t size = sizeof src.lanes[0];
    static_assert(size >= 2 && sizeof(E) == (type == ReduceType::SUM && size == 2 ? 4 : size));
    E all = type == ReduceType::MIN ? E(-1) : 0;
    for (int i = 0; i < R::kLanes; ++i) {
        E lane = src.lanes[i];
        E by_type[] = {E(all + lane), all > lane ? all : lane, all < lane ? all : lane};
        if (mask.bits[i * size]) all = by_type[int(type)];
    }
    dst = D();
    dst.lanes[0] = all;
}

template <typename T = DefaultType, typename R, typename E = Agreed<T, R>>
void Unsqueeze(R& dst, MaskReg& mask)
{
    static_assert(sizeof(E) <= 4);
    for (int i = 0, below = 0; i < R::kLanes; below += mask.bits[i++ * sizeof(E)])
        dst.lanes[i] = below;
}

template <typename T = DefaultType, typename R, typename E = Agreed<T, R>>
void Gather(R& dst, R& src, R& indices)
{
    static_assert(sizeof(E) <= 4);
    R table = src;
    for (int i = 0; i < R::kLanes; ++i) dst.lanes[i] = table.lanes[indices.lanes[i] % R::kLanes];
}

template <MemType, MemType>
void LocalMemBar() {}

template <typename T = DefaultType, typename R, typename E = Agreed<T, R>>
void Interleave(R& first, R& second, R& lhs, R& rhs)
{
    static_assert(sizeof(E) <= 4);
    model::require(&first != &second, "Interleave needs two destinations");
    R sources[] = {lhs, rhs};
    for (int i = 0; i < 2 * R::kLanes; ++i)
        (i < R::kLanes ? first : second).lanes[i % R::kLanes] = sources[i % 2].lanes[i / 2];
}

template <typename T = DefaultType, typename R, typename E = Agreed<T, R>>
void DeInterleave(R& even, R& odd, R& lhs, R& rhs)
{
    static_assert(sizeof(E) <= 4);
    model::require(&even != &odd, "DeInterleave needs two destinations");
    R sources[] = {lhs, rhs};
    for (int i = 0; i < 2 * R::kLanes; ++i)
        (i % 2 ? odd : even).lanes[i / 2] = sources[i / R::kLanes].lanes[i % R::kLanes];
}

// The source's type comes first, and the destination's register first.
template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType half,
          HistogramsType type, typename S, typename V>
void Histograms(V& dst, S& src, MaskReg& mask)
{
    static_assert(std::is_same_v<Agreed<T, S>, uint8_t> && std::is_same_v<Agreed<U, V>, uint16_t>);
    uint32_t counts[256] = {};
    for (int i = 0; i < 256; ++i) counts[src.lanes[i]] += mask.bits[i];
    if (type == HistogramsType::ACCUMULATE)
        for (int bin = 1; bin < 256; ++bin) counts[bin] += counts[bin - 1];
    for (int i = 0; i < 128; ++i) {
        uint32_t sum = dst.lanes[i] + counts[128 * int(half) + i];
        model::require(sum <= 0xFFFF, "a Histograms counter overflows");
        dst.lanes[i] = sum;
    }
}

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename R,
          typename = Agreed<T, R>>
void LoadAlign(R& dst, T* address)
{
    static_assert(dist == LoadDist::DIST_NORM);
    model::check_local(address, 256);
    std::memcpy(dst.lanes, address, 256);
}

template <typename T = DefaultType, LoadDist dist, typename R, typename = Agreed<T, R>>
void LoadAlign(R& even, R& odd, T* address)
{
    static_assert(dist != LoadDist::DIST_NORM);
    constexpr int width = 1 << (int(dist) - 1);
    model::check_local(address, 512);
    for (int byte = 0; byte < 512; ++byte) {
        int lane = byte / width;
        uint8_t* bytes = (uint8_t*)(lane % 2 ? odd : even).lanes;
        bytes[lane / 2 * width + byte % width] = ((uint8_t*)address)[byte];
    }
}

template <typename T = DefaultType, typename R, typename = Agreed<T, R>>
void StoreAlign(T* address, R& src, MaskReg& mask)
{
    model::check_local(address, 0);
    for (int i = 0; i < R::kLanes; ++i) {
        if (!mask.bits[i * sizeof(T)]) continue;
        model::check_local(address + i, sizeof(T), 1);
        address[i] = src.lanes[i];
    }
}

template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename D, typename I>
void Gather(D& dst, T1* base, I& indices, MaskReg& mask)
{
    static_assert(sizeof(T1) <= 2 && sizeof(Agreed<T0, D>) == 2);
    static_assert(std::is_same_v<Agreed<T2, I>, uint16_t>);
    model::check_local(base, 0);
    for (int i = 0; i < 128; ++i) {
        if (mask.bits[2 * i]) model::check_local(base + indices.lanes[i], sizeof(T1), 1);
        dst.lanes[i] = mask.bits[2 * i] ? base[indices.lanes[i]] : 0;
    }
}

template <SpecialPurposeReg>
void ClearSpr()
{
    model::core.stream_bytes = 0;
}

template <typename T = DefaultType, GatherMaskMode mode = GatherMaskMode::NO_STORE_REG, typename R,
          typename E = Agreed<T, R>>
void Squeeze(R& dst, R& src, MaskReg& mask)
{
    int kept = 0;
    for (int i = 0; i < R::kLanes; ++i)
        if (mask.bits[i * sizeof(E)]) dst.lanes[kept++] = src.lanes[i];
    if (mode == GatherMaskMode::STORE_REG) model::core.stream_bytes += kept * sizeof(E);
    while (kept < R::kLanes) dst.lanes[kept++] = 0;
}

template <typename T>
void StoreUnAlignPost(T* address, UnalignRegForStore& state)
{
    model::check_local((uint8_t*)address + state.stored, state.held_bytes, 1);
    std::memcpy((uint8_t*)address + state.stored, state.held, state.held_bytes);
    state.stored += state.held_bytes;
    state.held_bytes = 0;
}

// Only whole blocks reach memory. The rest waits in `state` for StoreUnAlignPost.
template <typename T = DefaultType, PostLiteral mode = PostLiteral::POST_MODE_UPDATE, typename R,
          typename = Agreed<T, R>>
void StoreUnAlign(T* address, R& src, UnalignRegForStore& state)
{
    static_assert(mode == PostLiteral::POST_MODE_UPDATE);
    int64_t fresh = model::core.stream_bytes - state.stored - state.held_bytes;
    model::require(0 <= fresh && fresh <= 256, "StoreUnAlign must alternate with Squeeze");
    for (int byte = 0; byte < fresh; ++byte) {
        state.held[state.held_bytes++] = ((uint8_t*)src.lanes)[byte];
        if (state.held_bytes == model::kBlockBytes) StoreUnAlignPost(address, state);
    }
}

}  // namespace AscendC::Reg
