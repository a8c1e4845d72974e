// CUDA for g++: put ahead of a kernel's source, in place of ptx.cuh. machine.cpp is the other half.
#define EPISIEVE_PTX
#include <cmath>
#include <cstring>

#include "machine.h"

#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads, blocks)

struct alignas(8) int2 { int x, y; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct Dimensions { unsigned x; };

#define threadIdx (Dimensions{machine_index(THREAD)})
#define blockIdx (Dimensions{machine_index(BLOCK)})
#define blockDim (Dimensions{machine_index(BLOCK_SIZE)})
#define gridDim (Dimensions{machine_index(GRID_SIZE)})
#define shared_memory (static_cast<uint4*>(machine_shared_memory()))

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }

template <typename T>
T __ldg(const T* address) {
    machine_expect_global(address, sizeof(T));
    return *address;
}

// Threads take turns, and never in the middle of this.
inline unsigned long long atomicAdd(unsigned long long* address, unsigned long long amount) {
    return (*address += amount) - amount;
}

inline void __syncthreads(int line = __builtin_LINE()) { machine_barrier(line); }

template <typename T>
T __shfl_sync(unsigned mask, T value, int lane, int line = __builtin_LINE()) {
    static_assert(sizeof(T) == 4);
    return machine_shuffle(line, mask, value, lane % 32);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int line = __builtin_LINE()) {
    return __shfl_sync(mask, value, threadIdx.x % 32 ^ flip, line);
}

#if __CUDA_ARCH__ >= 800

__forceinline__ void mma_and_m16n8k256(int& d0, int& d1, int& d2, int& d3, unsigned a0, unsigned a1, unsigned a2,
                                       unsigned a3, unsigned b0, unsigned b1, int line = __builtin_LINE()) {
    const Sums sums = machine_mma(AND_M16N8K256, line, a0, a1, a2, a3, b0, b1);
    d0 += sums.d0, d1 += sums.d1, d2 += sums.d2, d3 += sums.d3;
}

inline void copy_async(uint4* shared, const uint4* global) { machine_copy_async(shared, global); }
inline void commit_copies() { machine_commit_copies(); }

template <int PENDING>
void wait_for_copies() { machine_wait_for_copies(PENDING); }

#elif __CUDA_ARCH__ >= 750

__forceinline__ void mma_xor_m8n8k128(int& d0, int& d1, unsigned a, unsigned b, int line = __builtin_LINE()) {
    const Sums sums = machine_mma(XOR_M8N8K128, line, a, 0, 0, 0, b, 0);
    d0 += sums.d0, d1 += sums.d1;
}

#endif

template <typename Argument>
int size_of_argument(void (*)(Argument)) { return sizeof(Argument); }

template <typename Argument>
void call_kernel(void (*kernel)(Argument), const void* argument) { kernel(*static_cast<const Argument*>(argument)); }

#define EXPORT(kernel)                                                               \
    extern "C" int size_##kernel() { return size_of_argument(kernel); }              \
    extern "C" void enter_##kernel(const void* argument) { call_kernel(kernel, argument); }
