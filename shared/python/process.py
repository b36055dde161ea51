# Connects host.py to the standard streams of a process. What a plugin prints goes to standard error.
import os, sys
import drover_host

sys.dont_write_bytecode = True


def serve_streams(requests, replies):
    def read_line():
        # Without Drover nothing more may happen, not even in a plugin's `finally`.
        return requests.readline() or os._exit(0)

    def write_line(line):
        replies.write(line + '\n')
        replies.flush()

    drover_host.serve(read_line, write_line)


streams = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), 'w')
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
serve_streams(*streams)
