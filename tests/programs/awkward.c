// Programs that are hard on a recorder: awkward MODE [SECONDS]. Each prints its pid when ready.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

_Alignas(64) struct Scores {
  long home, away;
  _Alignas(64) volatile long plain;
} scores;
static double seconds;

static int has_time(void) { return clock() < seconds * CLOCKS_PER_SEC; }

static void ready(void) {
  printf("%d %p\n", getpid(), (void*)&scores);
  fflush(stdout);
}

static void take_cpu(int index) {
  cpu_set_t allowed, own;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&own);
  for (int cpu = 0, place = index % CPU_COUNT(&allowed); CPU_COUNT(&own) == 0; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) && place-- == 0) CPU_SET(cpu, &own);
  }
  sched_setaffinity(0, sizeof own, &own);
}

__attribute__((noinline)) void score(long* side) {
  for (int i = 0; i < 20000; ++i) __atomic_fetch_add(side, 1, __ATOMIC_RELAXED);
}

static void* play(void* side) {
  take_cpu(side != &scores.home);
  while (has_time()) score(side);
  return NULL;
}

static void play_both(long* other) {
  pthread_t one, two;
  pthread_create(&one, NULL, play, &scores.home);
  pthread_create(&two, NULL, play, other);
  pthread_join(one, NULL);
  pthread_join(two, NULL);
}

// An unlocked update, a load and a store, each of its own width.
__attribute__((noinline)) void use_widths(void) {
  for (int i = 0; i < 20000; ++i) {
    __asm__ volatile("addl $1, (%0); movzwl 8(%0), %%eax; movb %%al, 16(%0)" ::"r"(&scores)
                     : "eax", "memory");
  }
}

// As is done to get huge pages. The kernel reports the mprotect, but not the mremap.
static void move_text(void) {
  extern char _init[], etext[];
  char* start = (char*)((uintptr_t)_init & -4096);
  const size_t size = (etext - start + 4095) & -4096;
  char* copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, start, size);
  mprotect(copy, size, PROT_READ | PROT_EXEC);
  mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
  mprotect(start, size, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static void write_jit_dump(const char* code, uint64_t size) {
  char path[64];
  sprintf(path, "jit-%d.dump", getpid());
  FILE* dump = fopen(path, "w+");
  const uint32_t header[10] = {0x4a695444, 1, 40, 62, 0, getpid()};
  const char name[16] = "dumped_method";
  const uint64_t load[] = {(56 + sizeof name + size) << 32, 0, 0, 0, 0x1000, size, 7};
  const uint64_t move[] = {64ULL << 32 | 1, 0, 0, 0, 0x1000, (uintptr_t)code, size, 7};
  fwrite(header, sizeof header, 1, dump);
  fwrite(load, sizeof load, 1, dump);
  fwrite(name, sizeof name, 1, dump);
  fwrite(code, size, 1, dump);
  fwrite(move, sizeof move, 1, dump);
  fwrite(load, 20, 1, dump);  // cut short
  fflush(dump);
  mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fileno(dump), 0);
}

static void run_generated_code(const char* naming) {
  // mov $20000,%ecx; again: lock addl $1,4(%rdi); dec %ecx; jnz again; ret
  const char body[] = "\xb9\x20\x4e\0\0\xf0\x83\x47\x04\x01\xff\xc9\x75\xf7\xc3";
  char* page =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // Data lies before the code, as a method's header does.
  for (int at = 0; at < 2000; ++at) page[at] = (char)rand();
  memset(page + 2000, 0xcc, 48);
  char* code = memcpy(page + 2048, body, sizeof body);
  if (strcmp(naming, "dump") == 0) write_jit_dump(code, sizeof body);
  if (strcmp(naming, "map") == 0) {
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    fprintf(map, "%lx %zx mapped_method\n", (uintptr_t)code, sizeof body);
    fclose(map);
  }
  while (has_time()) ((void (*)(void*))code)(&scores);
}

static void* work_briefly(void* unused) {
  for (int i = 0; i < 100000; ++i) ++scores.plain;
  return unused;
}

static pthread_barrier_t all_there;
static void* work_in_a_crowd(void* unused) {
  pthread_barrier_wait(&all_there);
  for (int i = 0; i < 10; ++i) score(&scores.home);
  return unused;
}

static void in_threads(int count, void* (*work)(void*)) {
  pthread_t threads[count];
  pthread_barrier_init(&all_there, NULL, count);
  for (int i = 0; i < count; ++i) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

// A thread that follows its creator on one CPU would carry on with its timer.
static void start_brief_threads(void) {
  cpu_set_t all, other;
  sched_getaffinity(0, sizeof all, &all);
  take_cpu(1);
  sched_getaffinity(0, sizeof other, &other);
  sched_setaffinity(0, sizeof all, &all);
  take_cpu(0);
  pthread_attr_t elsewhere;
  pthread_attr_init(&elsewhere);
  pthread_attr_setaffinity_np(&elsewhere, sizeof other, &other);
  for (pthread_t thread; has_time(); pthread_join(thread, NULL)) {
    pthread_create(&thread, &elsewhere, work_briefly, NULL);
  }
}

static void allocate(void) {
  void* volatile block = malloc(40);
  free(block);
}

// Children are stopped, and killed, in the middle of allocating.
static void interrupt_children(void) {
  take_cpu(0);
  for (int round = 0; round < 40; ++round) {
    const pid_t child = fork();
    while (child == 0) allocate();
    usleep(2000);
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
    allocate();
    kill(child, SIGKILL);
    wait(NULL);
  }
}

static void look_for_missing_functions(void) {
  printf("at first: %s\n", dlerror());
  dlsym(RTLD_DEFAULT, "absent_one");
  dlsym(RTLD_DEFAULT, "absent_two");
  free(realloc(aligned_alloc(64, 64), 128));
  printf("then: %s\n", dlerror());
}

#ifdef OWN_ALLOCATOR
static _Alignas(16) char pool[1 << 20];
static size_t pool_used;
void* malloc(size_t size) { return pool + (pool_used += (size + 15) & -16) - ((size + 15) & -16); }
void free(void* block) { (void)block; }
#endif

int main(int count, char** words) {
  const char* mode = words[1];
  seconds = count > 2 ? atof(words[2]) : 0;
#define IS(name) (strcmp(mode, name) == 0)
  if (IS("dlerror")) return look_for_missing_functions(), 0;
  if (IS("moved-text")) move_text();
  if (IS("forks") && fork() != 0) return wait(NULL) < 0;
  ready();
  if (IS("hands-over") && (getchar(), fork()) != 0) return 0;
  if (IS("one-line")) play_both(&scores.away);
  if (IS("two-lines")) play_both((long*)&scores.plain);
  if (IS("alone") || IS("moved-text") || IS("forks") || IS("hands-over")) play(&scores.home);
  while (IS("widths") && has_time()) use_widths();
  if (IS("brief-threads")) start_brief_threads();
  if (IS("crowd")) in_threads(1000, work_in_a_crowd);
  if (IS("interrupts-children")) interrupt_children();
  if (strncmp(mode, "jit-", 4) == 0) run_generated_code(mode + 4);
  if (IS("many-mappings")) {
    char* memory = mmap(NULL, 2000 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int page = 0; page < 2000; page += 2) mprotect(memory + page * 4096, 4096, PROT_READ);
    usleep(seconds * 1e6);
  }
}
