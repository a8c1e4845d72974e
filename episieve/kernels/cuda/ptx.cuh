// The PTX instructions that have no CUDA function. Operands are in the order of the PTX manual.
//
// Fragments of the one-bit mma, for lane 4g + t of a warp. Each operand register holds 32 samples.
//
//   m16n8k256   a0 to a3: rows g, g + 8, g, g + 8, from samples 32t, 32t, 128 + 32t, 128 + 32t
//               b0, b1:   column g, from samples 32t and 128 + 32t
//               d0 to d3: rows g, g, g + 8, g + 8 of columns 2t, 2t + 1, 2t, 2t + 1
//   m8n8k128    a: row g, and b: column g, from sample 32t
//               d0, d1:   row g of columns 2t and 2t + 1
#ifndef EPISIEVE_PTX
#define EPISIEVE_PTX

extern __shared__ uint4 shared_memory[];

#if __CUDA_ARCH__ >= 800

__device__ __forceinline__ void mma_and_m16n8k256(int& d0, int& d1, int& d2, int& d3, unsigned a0, unsigned a1,
                                                  unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
    asm volatile(
        "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(d0), "+r"(d1), "+r"(d2), "+r"(d3)
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

__device__ __forceinline__ void copy_async(uint4* shared, const uint4* global) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))),
                   "l"(__cvta_generic_to_global(global))
                 : "memory");
}

__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most the newest PENDING groups of this thread's copies are unfinished.
template <int PENDING>
__device__ __forceinline__ void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" : : "n"(PENDING) : "memory");
}

#else

__device__ __forceinline__ void mma_xor_m8n8k128(int& d0, int& d1, unsigned a, unsigned b) {
    asm volatile("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(d0), "+r"(d1)
                 : "r"(a), "r"(b));
}

#endif
#endif
