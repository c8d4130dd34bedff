// Stubs for the functions of a library that is loaded with dlopen. A package lists them as
//   X(result, name, (parameters), (arguments))
// and expands the list with each macro below. Go then calls dl_NAME.
#include <dlfcn.h>

#define CLIB_DECLARE(result, name, parameters, arguments) result dl_##name parameters;

// The pointer has the type in the library's own header, so the compiler checks the list.
#define CLIB_DEFINE(result, name, parameters, arguments) \
  static __typeof__(name) *name##_pointer;               \
  result dl_##name parameters { return name##_pointer arguments; }

#define CLIB_BIND(result, name, parameters, arguments) \
  if (!(name##_pointer = dlsym(handle, #name))) return #name;
