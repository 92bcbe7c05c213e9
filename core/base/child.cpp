#include "core/base/child.h"

#include <poll.h>
#include <unistd.h>

#include <thread>

namespace fuselens {

void exitWithParent() {
    std::thread([] {
        for (pollfd socket{STDIN_FILENO, POLLRDHUP, 0}; socket.revents == 0;)
            ::poll(&socket, 1, -1);
        ::_exit(0);
    }).detach();
}

} // namespace fuselens
