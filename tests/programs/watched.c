// Two threads that share a line, among others: watched MODE SECONDS OTHERS. Prints its pid first.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

_Alignas(64) struct {
  long in, out;
  char packet[48];
} port;
static double end;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static void take_cpu(int index) {
  cpu_set_t allowed, own;
  sched_getaffinity(getppid(), sizeof allowed, &allowed);
  CPU_ZERO(&own);
  for (int cpu = 0, place = index % CPU_COUNT(&allowed); CPU_COUNT(&own) == 0; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) && place-- == 0) CPU_SET(cpu, &own);
  }
  sched_setaffinity(0, sizeof own, &own);
}

static void count_briefly(long* counter) {
  for (int i = 0; i < 20000; ++i) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static void* count(void* counter) {
  take_cpu(counter == &port.in);
  while (now() < end) count_briefly(counter);
  return NULL;
}

static void* sleep_on(void* unused) {
  while (1) pause();
  return unused;
}

// As a debugger would, between spells of work.
static void set_own_breakpoints(void) {
  static long word;
  struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                 .size = sizeof attr,
                                 .bp_type = HW_BREAKPOINT_W,
                                 .bp_addr = (long)&word,
                                 .bp_len = 8,
                                 .exclude_kernel = 1};
  int tries = 0, failures = 0;
  for (; now() < end; ++tries) {
    count_briefly(&port.out);
    const int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    event < 0 ? ++failures : close(event);
  }
  printf("%d %d\n", tries, failures);
}

// Of so many reads into the line, how many were slow enough to have trapped.
static int slow_reads(int reads) {
  static int zeros;
  if (zeros == 0) zeros = open("/dev/zero", O_RDONLY);
  int slow = 0;
  while (reads-- > 0) {
    const double start = now();
    if (read(zeros, port.packet, sizeof port.packet) < 0) abort();
    slow += now() - start > 4e-6;
  }
  return slow;
}

// Prints whether a round was caught, and how many of 1000 reads trap a while after that.
static void stop_the_recorder_in_a_round(void) {
  int caught = 0;
  while (!caught && now() < end) caught = slow_reads(3) == 3;
  kill(getppid(), SIGSTOP);
  usleep(200000);
  printf("%d %d\n", caught, slow_reads(1000));
  kill(getppid(), SIGCONT);
}

int main(int argc, char** argv) {
  end = now() + atof(argv[2]);
  pthread_t thread;
  for (int other = argc > 3 ? atoi(argv[3]) : 0; other > 0; --other) {
    const int is_busy = strcmp(argv[1], "crowd") == 0;
    pthread_create(&thread, NULL, is_busy ? count : sleep_on, other % 2 ? &port.in : &port.out);
  }
  printf("%d\n", getpid());
  fflush(stdout);
  pthread_create(&thread, NULL, count, &port.in);
  take_cpu(0);
  if (strcmp(argv[1], "debugs") == 0) return set_own_breakpoints(), 0;
  if (strcmp(argv[1], "reads") == 0) return stop_the_recorder_in_a_round(), 0;
  count(&port.out);
}
