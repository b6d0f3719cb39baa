// Builds and drops millions of small nodes: in each round, a map and a list of 2 million entries.
// usage: nodes [ROUNDS]
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>

int main(int argc, char **argv) {
    size_t total = 0;
    for (int round = argc > 1 ? atoi(argv[1]) : 5; round > 0; round--) {
        std::map<long, long> index;
        std::list<long> order;
        for (long key = 0; key < 2000000; key++) {
            index.emplace_hint(index.end(), key, key);
            order.push_back(key);
        }
        total += index.size() + order.size();
    }
    printf("%zu nodes\n", total);
}
