"""Sends messages of the given size and reads each answer. Usage: bare.py ADDRESS COUNT SIZE."""

import socket
import sys

if __name__ == "__main__":
    (host, port), count, size = sys.argv[1].split(":"), int(sys.argv[2]), int(sys.argv[3])
    with socket.create_connection((host, int(port))) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reader, message = connection.makefile("rb"), (size - 4).to_bytes(4) + bytes(size - 4)
        for _ in range(count):
            connection.sendall(message)
            reader.read(int.from_bytes(reader.read(4)))
