#include "kernels/cuda/costs.h"

const fitted_kernel fitted_kernels[] = {{0}};
