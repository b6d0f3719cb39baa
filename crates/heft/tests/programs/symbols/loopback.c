/* Preloaded into a server that would listen on every interface: it gets a free port of 127.0.0.1, and prints it. */
#include <netinet/in.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, const struct sockaddr *wanted, socklen_t length) {
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_addr.s6_addr = {[10] = 255, 255, 127, 0, 0, 1}};
    const void *address = wanted;
    if (wanted->sa_family == AF_INET) address = &four;
    if (wanted->sa_family == AF_INET6) address = &six;
    return syscall(SYS_bind, socket, address, length);
}

int listen(int socket, int backlog) {
    struct sockaddr_in6 address;
    socklen_t length = sizeof address;
    int result = syscall(SYS_listen, socket, backlog);
    /* Both families keep the port in the same place. */
    if (result == 0 && getsockname(socket, (struct sockaddr *)&address, &length) == 0)
        dprintf(STDOUT_FILENO, "port %d\n", ntohs(address.sin6_port));
    return result;
}
