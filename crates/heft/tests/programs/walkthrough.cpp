// 400 MiB left allocated: 100 by main, 100 by test1, 200 by two calls of test2.
static const int kBlock = 1 << 20;
char *volatile last_block;

void test1() {
  for (int n = 0; n < 100; n++)
    last_block = new char[kBlock];
}

void test2() {
  for (int n = 0; n < 100; n++)
    last_block = new char[kBlock];
}

int main() {
  for (int n = 0; n < 100; n++)
    last_block = new char[kBlock];
  test1();
  test2();
  test2();
  return 0;
}
