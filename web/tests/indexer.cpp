// A small search indexer, which gives every view something to show: threads, a child, phases, and most kinds of fault.
// usage: indexer [SCALE [NAME_OF_A_THREAD]]
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#define STEP __attribute__((noinline, noipa))

using Postings = std::map<std::string, std::vector<unsigned>>;
constexpr size_t PAGE = 4096;
static size_t scale = 1;

struct Corpus {
    const char *text;
    size_t size;
};

STEP static Corpus open_corpus(size_t size) {
    std::minstd_rand random;
    std::string text(size, ' ');
    for (char &letter : text) letter = "etaoinshr   "[random() % 12];
    int file = open("corpus.txt", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (write(file, text.data(), size) != ssize_t(size) || fsync(file)) exit(1);
    posix_fadvise(file, 0, size / 4, POSIX_FADV_DONTNEED);
    char *mapped = static_cast<char *>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0));
    madvise(mapped, size, MADV_RANDOM);
    return {mapped, size};
}

STEP static std::vector<std::string> tokenize(const char *text, size_t size) {
    std::vector<std::string> words;
    for (const char *end = text + size; text < end; text++) {
        const char *space = std::find(text, end, ' ');
        if (space - text > 6) words.emplace_back(text, space);
        text = space;
    }
    return words;
}

STEP static void add_postings(Postings &postings, const std::vector<std::string> &words, unsigned document) {
    for (const std::string &word : words) postings[word.substr(0, 8)].push_back(document);
}

STEP static char *store_document(const char *text) {
    return static_cast<char *>(memcpy(malloc(3 * PAGE), text, PAGE));
}

STEP static void index_shard(Corpus shard, const char *name, Postings *postings) {
    pthread_setname_np(pthread_self(), name);
    for (size_t at = 0; at + PAGE <= shard.size; at += PAGE) {
        add_postings(*postings, tokenize(shard.text + at, PAGE), at / PAGE);
        store_document(shard.text + at);
        if (at / PAGE % 4 == 0) usleep(500);
    }
}

STEP static std::vector<long> build_skip_list(size_t entries) {
    std::vector<long> list;
    for (size_t entry = 0; entry < entries; entry++) {
        list.push_back(entry);
        if (entry % 16384 == 0) usleep(700);
    }
    return list;
}

STEP static void merge_shards(Postings &all, std::vector<Postings> &shards) {
    std::vector<long> skips = build_skip_list(scale << 19);
    for (Postings &shard : shards) all.merge(shard);
    shards.clear();
}

STEP static void renumber(Postings &postings) {
    for (auto &entry : postings)
        if (++entry.second.front() % 512 == 0) usleep(100);
}

STEP static void write_snapshot(Postings &postings) {
    if (fork() == 0) renumber(postings), _exit(0);
    wait(nullptr);
}

STEP static long score(size_t documents) {
    auto *scores = static_cast<volatile long *>(calloc(documents, sizeof(long)));
    long sum = 0;
    for (size_t at = 0; at < documents; at += PAGE / sizeof(long)) sum += scores[at];
    for (size_t at = 0; at < documents / 3; at += PAGE / sizeof(long)) scores[at] = sum;
    free(const_cast<long *>(scores));
    return sum;
}

STEP static void cache_result(std::vector<std::string> &cache, size_t size) { cache.emplace_back(size, 'r'); }

STEP static void serve_queries(std::vector<std::string> &cache, Corpus corpus) {
    std::minstd_rand random;
    for (size_t query = 0; query < 40 * scale; query++) {
        if (query % 20 == 3) score(5 << 20);
        tokenize(corpus.text + random() % (corpus.size - PAGE), PAGE);
        cache_result(cache, 4096 + random() % 90000);
        usleep(2000);
    }
}

int main(int argc, char **argv) {
    scale = argc > 1 ? atoi(argv[1]) : 1;
    Corpus corpus = open_corpus(scale << 21);
    const char *names[] = {"shard-0", "shard-1", argc > 2 ? argv[2] : "shard-2"};
    std::vector<Postings> shards(3);
    std::vector<std::thread> workers;
    for (size_t shard = 0, size = corpus.size / 3; shard < 3; shard++)
        workers.emplace_back(index_shard, Corpus{corpus.text + shard * size, size}, names[shard], &shards[shard]);
    for (std::thread &worker : workers) worker.join();

    auto &postings = *new Postings;
    merge_shards(postings, shards);
    write_snapshot(postings);
    serve_queries(*new std::vector<std::string>, corpus);
}
