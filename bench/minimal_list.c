// The least that a listing can do: walk the entry headers in .nv_fatbin and search the data
// sections for more. It checks nothing, so give it only good files.
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint64_t kSignature = 0x00100001BA55ED50;
static long fatbins;
static long entries;

static uint64_t load(const char* at, size_t size) {
  uint64_t value = 0;
  memcpy(&value, at, size);
  return value;
}

static const char* walk(const char* fatbin) {
  const char* end = fatbin + 16 + load(fatbin + 8, 8);
  for (const char* at = fatbin + 16; at < end; at += load(at + 4, 4) + load(at + 8, 8)) ++entries;
  ++fatbins;
  return end;
}

__attribute__((target("avx2"))) static void search(const char* at, const char* end) {
  const __m256i wanted = _mm256_set1_epi64x((long long)kSignature);
  while (at + 32 <= end) {
    const int hits =
        _mm256_movemask_epi8(_mm256_cmpeq_epi64(_mm256_loadu_si256((const __m256i*)at), wanted));
    at = hits != 0 ? walk(at + __builtin_ctz((unsigned)hits)) : at + 32;
  }
}

int main(int argc, char** argv) {
  const int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
  if (fd < 0) return 2;
  const char* file = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
  const Elf64_Ehdr* header = (const Elf64_Ehdr*)file;
  const Elf64_Shdr* sections = (const Elf64_Shdr*)(file + header->e_shoff);
  for (const Elf64_Shdr* section = sections; section < sections + header->e_shnum; ++section) {
    const char* name = file + sections[header->e_shstrndx].sh_offset + section->sh_name;
    if (section->sh_type == SHT_PROGBITS &&
        (strstr(name, "fatbin") != NULL || strstr(name, "data") != NULL)) {
      search(file + section->sh_offset, file + section->sh_offset + section->sh_size);
    }
  }
  printf("%ld fatbins, %ld entries\n", fatbins, entries);
  return 0;
}
