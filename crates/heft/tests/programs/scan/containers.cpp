// A global of each usual kind. Each holds blobs of a size of its own, so that a path's bytes say whose they are.
#include <cstring>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

using Blob = std::unique_ptr<char[]>;
static Blob blob(size_t size) { return Blob(new char[size]()); }

struct Row { int id; Blob data; };
struct Shape { virtual ~Shape() = default; };
struct Circle : Shape { Blob pixels = blob(700); };
struct Node { Node *left = nullptr, *right = nullptr; Blob value = blob(900); };
struct User { std::string name = std::string(1100, 'x'); std::weak_ptr<User> self; };

namespace app {
struct Server { struct { std::vector<Row> rows; } table; } g_server;
}

Row *g_borrowed;
std::vector<Row> g_vector;
std::deque<Row> g_deque;
std::forward_list<Row> g_forward;
std::unordered_map<int, Row> g_index;
std::map<std::string, std::vector<Row>> g_groups;
std::vector<std::unique_ptr<Shape>> g_shapes;
std::vector<std::shared_ptr<User>> g_users;
Node *g_tree;
void *g_opaque;
void *g_polymorphic;
__thread Row *t_row;

static Node *grow(int depth) { return depth ? new Node{grow(depth - 1), grow(depth - 1)} : nullptr; }
__attribute__((noinline)) void *make_opaque() { return new char[1200](); }

int main() {
    for (int i = 0; i < 100; i++) {
        g_vector.push_back({i, blob(100)});
        g_deque.push_back({i, blob(200)});
        g_forward.push_front({i, blob(300)});
        g_index[i] = {i, blob(400)};
        g_groups[std::to_string(i % 10)].push_back({i, blob(500)});
        app::g_server.table.rows.push_back({i, blob(600)});
        g_shapes.push_back(std::make_unique<Circle>());
        g_users.push_back(std::make_shared<User>());
        g_users.back()->self = g_users.back();
    }
    g_borrowed = &g_index[50];
    g_tree = grow(7);
    g_opaque = make_opaque();
    g_polymorphic = new Circle;
    t_row = new Row{0, blob(1300)};
}
