/* A stand-in for a decoder: `driver MODEL THREADS < sentences`.
 *
 * Each thread builds each sentence several times, joining neighbouring spans in random orders. All must arrive at the
 * same state, estimate, count and score. Prints the score and the number of unknown words, as soon as a line is done. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "morphlm.h"

enum { ORDERS = 4, MAX_THREADS = 16, MAX_JOINED = 5 };

typedef struct {
  morphlm_model* model;
  char** words;
  size_t count;
  unsigned seed;
  morphlm_score total;
} Job;

static void require(int condition, const char* otherwise) {
  if (condition) return;
  fprintf(stderr, "error: %s\n", otherwise ? otherwise : morphlm_error());
  _Exit(1);
}

static int agree(morphlm_score a, morphlm_score b) {
  return fabs(a.log10 - b.log10) < 1e-6 && fabs(a.estimate - b.estimate) < 1e-6 && a.oov == b.oov;
}

/* Adds the join's score to `total`, which keeps the last estimate. */
static void join(morphlm_search* search, const morphlm_item* items, size_t count, void* state, morphlm_score* total) {
  morphlm_score score;
  require(morphlm_join(search, items, count, state, &score), NULL);
  *total = (morphlm_score){total->log10 + score.log10, score.estimate, total->oov + score.oov};
}

/* Joins runs of neighbours until one span is left, and puts its state in `result`. A run may be empty. */
static morphlm_score build(Job* job, morphlm_search* search, char* result) {
  const size_t size = morphlm_state_size(job->model);
  morphlm_item* items = calloc(job->count + 1, sizeof *items);
  char* states = malloc(job->count * size + 1);
  size_t count = job->count, used = 0;
  for (size_t i = 0; i < count; ++i) {
    require(items[i].word = morphlm_lookup(search, job->words[i], strlen(job->words[i])), NULL);
  }
  morphlm_score total = {0, 0, 0};
  while (count > 1) {
    const size_t first = rand_r(&job->seed) % count, most = count - first < MAX_JOINED ? count - first : MAX_JOINED;
    const size_t joined = 1 + rand_r(&job->seed) % most;
    /* The state is unaligned, and overwrites that of the first item if that has one. */
    void* state = items[first].state ? (void*)items[first].state : states + 1 + size * used++;
    join(search, items + first, joined, state, &total);
    items[first] = (morphlm_item){state, 0};
    memmove(items + first + 1, items + first + joined, (count - first - joined) * sizeof *items);
    count -= joined - 1;
  }
  memset(result, 0, size);
  items[count] = (morphlm_item){result, 0}; /* the empty span changes nothing */
  join(search, items, count + 1, result, &total);
  free(states);
  free(items);
  return total;
}

static void* run(void* argument) {
  Job* job = argument;
  const size_t size = morphlm_state_size(job->model);
  morphlm_search* search = morphlm_begin(job->model);
  require(search != NULL, NULL);
  char *state = malloc(size), *again = malloc(size);
  job->total = build(job, search, state);
  for (int i = 1; i < ORDERS; ++i) {
    require(agree(build(job, search, again), job->total), "two orders of joining give different scores");
    require(!memcmp(state, again, size), "two orders of joining give different states");
  }
  const morphlm_item sentence[] = {{NULL, MORPHLM_BOS}, {state, 0}, {NULL, MORPHLM_EOS}};
  join(search, sentence, 3, NULL, &job->total);
  require(job->total.estimate == 0, "a whole sentence still has an estimate");
  free(again);
  free(state);
  morphlm_end(search);
  return NULL;
}

int main(int argc, char** argv) {
  const int threads = argc == 3 ? atoi(argv[2]) : 0;
  require(threads > 0 && threads <= MAX_THREADS, "usage: driver MODEL THREADS");
  morphlm_model* model = morphlm_open(argv[1]);
  require(model != NULL, NULL);
  char* line = NULL;
  size_t capacity = 0;
  for (unsigned seed = 0; getline(&line, &capacity, stdin) > 0;) {
    char** words = malloc(capacity * sizeof *words);
    size_t count = 0;
    for (char* word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) words[count++] = word;
    Job jobs[MAX_THREADS];
    pthread_t running[MAX_THREADS];
    for (int i = 0; i < threads; ++i) {
      jobs[i] = (Job){model, words, count, ++seed, {0, 0, 0}};
      require(!pthread_create(&running[i], NULL, run, &jobs[i]), "cannot start a thread");
    }
    for (int i = 0; i < threads; ++i) {
      pthread_join(running[i], NULL);
      require(agree(jobs[i].total, jobs[0].total), "two threads give different scores");
    }
    printf("%.6f %u\n", jobs[0].total.log10, jobs[0].total.oov);
    fflush(stdout);
    free(words);
  }
  free(line);
  morphlm_close(model);
  return 0;
}
