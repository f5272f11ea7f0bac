// Sends messages of the given size and reads each answer. Usage: bare ADDRESS COUNT SIZE.
package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"log"
	"net"
	"os"
	"strconv"
)

func main() {
	count, _ := strconv.Atoi(os.Args[2])
	size, _ := strconv.Atoi(os.Args[3])
	connection, err := net.Dial("tcp", os.Args[1])
	check(err)
	reader, message := bufio.NewReader(connection), make([]byte, size)
	binary.BigEndian.PutUint32(message, uint32(size-4))
	for range count {
		_, err = connection.Write(message)
		check(err)
		var header [4]byte
		_, err = io.ReadFull(reader, header[:])
		check(err)
		_, err = io.ReadFull(reader, make([]byte, binary.BigEndian.Uint32(header[:])))
		check(err)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
