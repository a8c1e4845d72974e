// Turn SNPs, as genotypes.py stores them, into rows of an operand (see job.cuh) and their margins.
//
// calls     unsigned [SNP, one copy or two copies or missing, word]
// samples   int [chunk, 512]: the sample that each bit of a row shows, or -1 for padding
// traits    unsigned [binary digit, chunk, column, 16], in sample order. The first digit is the highest.
// margins   int2 [SNP, column]. With two planes: the column's sum over each plane. With three: in x, the
//           float sum of the column's squares over the SNP's missing calls.

constexpr int ONE = 0, TWO = 1, MISSING = 2, CHUNK_WORDS = 16;

struct Packing {
    const unsigned* calls;
    const int* samples;
    const unsigned* traits;
    const int* weights;  // of the digits
    unsigned* bits;      // from the first of these SNPs on, like `margins`
    int2* margins;
    int n_snps, words, chunks, planes, stride, n_digits, n_columns;
};

static_assert(sizeof(Packing) == PACKING_BYTES, "job.py and panels.cu must agree");

__device__ long long thread_number() { return static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; }

// One thread gathers one word of every plane.
extern "C" __global__ void pack(const Packing job) {
    const long long row_words = static_cast<long long>(job.chunks) * CHUNK_WORDS;
    const long long snp = thread_number() / row_words, word = thread_number() % row_words;
    if (snp >= job.n_snps) return;
    const unsigned* calls = job.calls + snp * 3 * job.words;
    unsigned one = 0, two = 0, called = 0;
    for (int bit = 0; bit < 32; ++bit) {
        const int sample = job.samples[32 * word + bit];
        if (sample < 0) continue;
        one |= (calls[ONE * job.words + sample / 32] >> sample % 32 & 1) << bit;
        two |= (calls[TWO * job.words + sample / 32] >> sample % 32 & 1) << bit;
        called |= (~calls[MISSING * job.words + sample / 32] >> sample % 32 & 1) << bit;
    }
    const long long plane_words = static_cast<long long>(job.stride) * CHUNK_WORDS;
    unsigned* bits = job.bits + word / CHUNK_WORDS * job.planes * plane_words + snp * CHUNK_WORDS + word % CHUNK_WORDS;
    if (job.planes == 3) bits[0] = called & ~(one | two);
    bits[(job.planes - 2) * plane_words] = one;
    bits[(job.planes - 1) * plane_words] = two;
}

// One thread has one SNP and one column.
extern "C" __global__ void sum_margins(const Packing job) {
    const long long snp = thread_number() / job.n_columns, column = thread_number() % job.n_columns;
    if (snp >= job.n_snps) return;
    const unsigned* calls = job.calls + snp * 3 * job.words;
    const long long digit_words = (job.words + CHUNK_WORDS - 1LL) / CHUNK_WORDS * job.n_columns * CHUNK_WORDS;
    long long one = 0, two = 0;
    double lost = 0;
    for (int word = 0; word < job.words; ++word) {
        const unsigned* digits =
            job.traits + (static_cast<long long>(word / CHUNK_WORDS) * job.n_columns + column) * CHUNK_WORDS + word % CHUNK_WORDS;
        if (job.planes == 2) {
            for (int digit = 0; digit < job.n_digits; ++digit) {
                const long long weight = job.weights[digit];
                one += weight * __popc(digits[digit * digit_words] & calls[ONE * job.words + word]);
                two += weight * __popc(digits[digit * digit_words] & calls[TWO * job.words + word]);
            }
            continue;
        }
        for (unsigned absent = calls[MISSING * job.words + word]; absent; absent &= absent - 1) {
            double value = 0;
            for (int digit = 0; digit < job.n_digits; ++digit)
                value += digits[digit * digit_words] & absent & (0 - absent) ? job.weights[digit] : 0;
            lost += value * value;
        }
    }
    const int x = job.planes == 2 ? static_cast<int>(one) : __float_as_int(static_cast<float>(lost));
    job.margins[thread_number()] = {x, static_cast<int>(two)};
}
