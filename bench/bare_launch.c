// The least that confirms a GPU: a context, a module and one launch. bare_launch FILE.ptx
#include <dlfcn.h>
#include <stdio.h>

#define CALL(name, ...) \
  if (((int (*)())dlsym(driver, name))(__VA_ARGS__) != 0) return puts(name)

int main(int argc, char** argv) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == NULL || argc != 2) return 1;
  void* context = NULL;
  void* module = NULL;
  void* kernel = NULL;
  void* out = NULL;
  unsigned count = 1;
  void* parameters[] = {&out, &count, &count};
  CALL("cuInit", 0);
  CALL("cuDevicePrimaryCtxRetain", &context, 0);
  CALL("cuCtxSetCurrent", context);
  CALL("cuModuleLoad", &module, argv[1]);
  CALL("cuModuleGetFunction", &kernel, module, "imgcheck_test");
  CALL("cuMemAlloc_v2", &out, sizeof count);
  CALL("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL);
  CALL("cuCtxSynchronize", );
  return 0;
}
