# What Ruby code finds around it. The WebAssembly build has no processes, sockets or threads, and some of its
# stand-ins for them report success, so each is refused here.
module Drover
  # For a class or a module of which only a part is here: the rest is refused by name.
  module Partial
    def method_missing(name, *)
      Drover.refuse(is_a?(Module) ? "#{self}.#{name}" : "#{self.class}##{name}")
    end

    def respond_to_missing?(*) = false
    def const_missing(name) = Drover.refuse("#{self}::#{name}")
  end

  # Puppet has loaded these by the time that a function runs, so modules use them without `require`.
  PRELOADED = {
    'base64' => %i[Base64], 'cgi' => %i[CGI], 'date' => %i[Date DateTime], 'digest' => %i[Digest], 'erb' => %i[ERB],
    'fileutils' => %i[FileUtils], 'forwardable' => %i[Forwardable], 'ipaddr' => %i[IPAddr],
    'json' => %i[JSON], 'openssl' => %i[OpenSSL], 'ostruct' => %i[OpenStruct], 'pathname' => %i[Pathname],
    'resolv' => %i[Resolv],
    'securerandom' => %i[SecureRandom], 'shellwords' => %i[Shellwords], 'stringio' => %i[StringIO],
    'strscan' => %i[StringScanner], 'tempfile' => %i[Tempfile], 'set' => [], 'time' => [], 'timeout' => %i[Timeout],
    'uri' => %i[URI], 'yaml' => %i[YAML Psych], 'zlib' => %i[Zlib]
  }.freeze
  FORBIDDEN = /\A(pty|js)\b/

  class << self
    # Makes ready the state that every compilation starts from.
    def prepare(libraries)
      libraries.each { |library| require library if PRELOADED.key?(library) }
      GC.start
      # Room that is taken and given back now spares each compilation the growing of memory.
      String.new(capacity: 24 << 20).clear
      nil
    end

    # Loading takes long, so later compilations start with the library.
    def note_loading(library)
      ask('loaded', library) if @loans && PRELOADED.key?(library)
    end

    # Lets a method load the library that defines it.
    def defer(library, owner, *names)
      owner.include(Module.new do
        names.each do |name|
          define_method(name) do |*args, **options, &block|
            require library
            send(name, *args, **options, &block)
          end
        end
      end)
    end

    def forbid(owner, what, *names)
      names.each { |name| owner.define_method(name) { |*| Drover.refuse("#{what} (#{name})") } }
    end
  end
end

module Kernel
  alias drover_require require

  def require(name)
    name = name.to_s
    Drover.refuse("the library '#{name}'") if name.match?(Drover::FORBIDDEN)
    # A file often requires these for a branch that is not taken, so only their use is refused.
    return false if %w[socket open-uri io/wait etc open3].include?(name) || name.start_with?('net/')

    drover_require(name).tap { |is_new| Drover.note_loading(name) if is_new }
  rescue LoadError => e
    # What is here of Puppet's own code is loaded already.
    raise unless e.path == name && name.match?(%r{\A(puppet|facter|semantic_puppet)(/|\z)|\Apuppet_x\z})

    false
  end

  def Pathname(path) = Pathname.new(path)
  def URI(text) = text.is_a?(URI::Generic) ? text : URI.parse(text)
  def _(text) = text
  def n_(one, many, count) = count == 1 ? one : many
  private :require, :Pathname, :URI, :_, :n_
end

Drover::PRELOADED.each { |library, names| names.each { |name| Object.autoload(name, library) } }
Drover.defer('yaml', Object, :to_yaml)
Drover.defer('json', Kernel, :to_json)
Drover.defer('shellwords', String, :shellescape, :shellsplit)
Drover.defer('shellwords', Array, :shelljoin)
Drover.defer('time', Time, :iso8601, :xmlschema, :rfc2822, :httpdate)
Drover.defer('time', Time.singleton_class, :parse, :strptime, :iso8601)

[Kernel, Kernel.singleton_class].each { |owner| Drover.forbid(owner, 'running a program', :exec, :spawn, :fork) }
Kernel.send(:private, :exec, :spawn, :fork)
Drover.forbid(Process.singleton_class, 'running a program', :spawn, :exec, :fork, :kill)
Drover.forbid(IO.singleton_class, 'running a program', :popen)
Drover.forbid(Thread.singleton_class, 'a thread', :new, :start, :fork)

# The environment is empty, which a module must not take for the truth in silence.
ENV.singleton_class.prepend(Module.new do
  %i[[] fetch key? has_key? include?].each do |name|
    define_method(name) do |variable, *rest, &block|
      is_own = variable.to_s.start_with?('STDLIB_') || Drover.direct_caller.empty? || to_h.key?(variable)
      Drover.ask('environment', variable) unless is_own
      super(variable, *rest, &block)
    end
  end
end)

module Etc
  extend Drover::Partial
end
Drover.forbid(Etc.singleton_class, 'the accounts of a machine', :getpwnam, :getpwuid, :getgrnam, :getgrgid, :getlogin)

# Of RubyGems, modules use the comparing of versions.
module Gem
  extend Drover::Partial
  autoload :Version, 'rubygems/version'
  autoload :Requirement, 'rubygems/requirement'
end

# IPAddr needs only these numbers.
class Socket
  extend Drover::Partial
  AF_UNSPEC = 0
  AF_INET = 2
  AF_INET6 = 10
end

class IPSocket
  def self.getaddress(_) = Drover.refuse('the network (IPSocket.getaddress)')
end

class SocketError < StandardError; end

%i[OpenURI Net TCPSocket UDPSocket Addrinfo SemanticPuppet Hiera].each do |name|
  Object.const_set(name, Module.new.extend(Drover::Partial))
end

# Ruby on Linux sorts with the C library, which keeps equal items in their order. This build's own sorting does not.
module Drover
  module StableSorting
    def sort_by
      return enum_for(:sort_by) unless block_given?

      items = to_a
      keys = items.map { |item| yield item }
      Drover.in_order(items) { |one, other| keys[one] <=> keys[other] }
    end

    def sort
      return super unless block_given?

      items = to_a
      Drover.in_order(items) { |one, other| yield items[one], items[other] }
    end
  end

  module StableSortingInPlace
    def sort_by!(&block) = block ? replace(sort_by(&block)) : enum_for(:sort_by!)
    def sort!(&block) = block ? replace(sort(&block)) : super
  end

  UNSTABLE_SORT = Array.instance_method(:sort!)

  # The block compares two items by their indexes.
  def self.in_order(items)
    indexes = UNSTABLE_SORT.bind_call(Array.new(items.size, &:itself)) do |one, other|
      order = yield(one, other) or raise ArgumentError, "comparison of #{items[one].class} with #{items[other].class} failed"
      order.nonzero? || one <=> other
    end
    indexes.map { |index| items[index] }
  end
end
Enumerable.prepend(Drover::StableSorting)
Array.prepend(Drover::StableSortingInPlace, Drover::StableSorting.dup)

# Puppet 7 runs on Ruby 2.7 to 3.1, which still have these.
Fixnum = Bignum = Integer
[File, Dir].each { |owner| owner.singleton_class.alias_method(:exists?, :exist?) }

class Object
  def =~(_) = nil
  def untaint = self
  def taint = self
end
