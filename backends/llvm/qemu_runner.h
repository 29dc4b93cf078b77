/*
 * The program that calls one compiled function under QEMU. Its includer defines PARAMETERS, and
 * call(), which passes them on.
 *
 * Standard input has a role and a number for each parameter: its value, or its size in bytes and
 * then its contents. Standard output gets the contents of the results. Inputs are read-only, and
 * every buffer ends at an inaccessible page, so that a stray access stops the program.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum role { NUMBER, INPUT, RESULT, SCRATCH };

static void check(int fine, const char *complaint) {
  if (!fine) {
    fprintf(stderr, "%s\n", complaint);
    exit(1);
  }
}

static char *receive(enum role role, size_t size) {
  size_t page = sysconf(_SC_PAGESIZE), span = (size + page - 1) / page * page;
  char *start = mmap(NULL, span + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(start != MAP_FAILED, "out of memory");
  start += page;
  check(size == 0 || mprotect(start, span, PROT_READ | PROT_WRITE) == 0, "out of memory");
  char *buffer = start + span - size;
  if (role != SCRATCH) check(fread(buffer, 1, size, stdin) == size, "its input ended early");
  if (role == INPUT) mprotect(start, span, PROT_READ);
  return buffer;
}

int main(void) {
  struct { int64_t role, number; } given[PARAMETERS];
  int64_t parameters[PARAMETERS];
  for (int i = 0; i < PARAMETERS; i++) {
    check(fread(&given[i], sizeof given[i], 1, stdin) == 1, "its input ended early");
    parameters[i] = given[i].number;
    if (given[i].role != NUMBER) parameters[i] = (int64_t)receive(given[i].role, given[i].number);
  }
  call(parameters);
  for (int i = 0; i < PARAMETERS; i++)
    if (given[i].role == RESULT) fwrite((char *)parameters[i], 1, given[i].number, stdout);
  check(fflush(stdout) == 0 && !ferror(stdout), "it could not write its results");
  return 0;
}
