// What a kernel asks of the emulated GPU.
enum Index { THREAD, BLOCK, BLOCK_SIZE, GRID_SIZE };
enum Operation { SHUFFLE, AND_M16N8K256, XOR_M8N8K128 };
struct Sums { unsigned d0, d1, d2, d3; };

extern "C" {
__attribute__((const)) unsigned machine_index(Index which);
__attribute__((const)) void* machine_shared_memory();
void machine_expect_global(const void* address, unsigned long bytes);
void machine_barrier(int line);
unsigned machine_shuffle(int line, unsigned mask, unsigned value, int lane);
Sums machine_mma(Operation operation, int line, unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0,
                 unsigned b1);
void machine_copy_async(void* shared, const void* global);
void machine_commit_copies();
void machine_wait_for_copies(int pending);
}
