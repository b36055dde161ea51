# Passes the request on standard input to the server, and prints its reply. The argument names the pack of code.
#
# Puppet takes seconds to load, and providers remember what they have prefetched. So one server, which the first request
# starts, serves them all. It belongs to the journal and not to a shell, and so outlives logins and executors.
require 'socket'

HOME = File.dirname(File.expand_path(__FILE__))
TREE = File.join(HOME, "tree-#{ARGV.fetch(0)}")
SOCKET = "socket-#{ARGV.fetch(0)}".freeze
LOG = "#{TREE}.log".freeze

# A pack is deflated. Each file in it is its path, its length and its bytes, of which the first two end with NUL.
def unpack
  %w[fileutils stringio zlib].each { |library| require library }
  pack = StringIO.new(Zlib::Inflate.inflate(File.binread(ARGV.fetch(0))))
  draft = "#{TREE}.#{Process.pid}"
  until pack.eof?
    path = File.join(draft.b, pack.gets("\0").chop.b)
    FileUtils.mkdir_p(File.dirname(path))
    File.binwrite(path, pack.read(pack.gets("\0").to_i))
  end
  File.rename(draft, TREE)
end

def start_server
  require 'rbconfig'
  unpack unless File.directory?(TREE)
  File.unlink(SOCKET) if File.exist?(SOCKET)
  UNIXServer.open(SOCKET) do |listener|
    streams = { in: File::NULL, out: File::NULL, err: [LOG, 'w'], 3 => listener, close_others: true }
    spawn(RbConfig.ruby, '-EUTF-8', "#{TREE}/drover/server.rb", File.join(HOME, SOCKET), chdir: '/', **streams)
    UNIXSocket.new(SOCKET)
  end
end

def connect
  UNIXSocket.new(SOCKET)
rescue Errno::ENOENT, Errno::ECONNREFUSED
  start_server
end

# The whole path may be too long for a socket's address.
Dir.chdir(HOME)
server = connect
reply = begin
  IO.copy_stream($stdin, server)
  server.close_write
  server.read
rescue Errno::EPIPE, Errno::ECONNRESET
  ''
end
abort(File.binread(LOG).lines.first(5).join) unless reply.end_with?("\n")
$stdout.binmode.write(reply)
