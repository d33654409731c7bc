// One kernel of CUDA Tile and one of the usual kind, which nvcc compiles to separate cubins.
#include <cuda_tile.h>

extern "C" __tile_global__ void by_tile(int* data)
{
    auto cells = data + cuda::tiles::iota<cuda::tiles::tile<int, cuda::tiles::shape<256>>>();
    cuda::tiles::store(cells, cuda::tiles::load(cells) * 3);
}

extern "C" __global__ void by_thread(int* data)
{
    data[threadIdx.x] *= 3;
}
