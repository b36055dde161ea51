# Puppet's values as Ruby code knows them, and their way to and from the compiler. See `wire.ts`.
module Drover
  # Stands for something of the compiler's, which knows it by this number.
  module Handle
    include Partial
    attr_reader :handle

    def marshal_load(fields)
      @handle, @text, @details = fields
    end

    def to_s = @text
    def inspect = @text
    def hash = @text.hash
    def ==(other) = other.is_a?(Handle) && Drover.ask('equal', self, other)
    def eql?(other) = self == other
    def encode_with(_) = Drover.refuse("a value of #{self.class} as YAML")
  end

  class Opaque
    include Handle
  end

  module Values
    @collections = []
    @numbers = {}.compare_by_identity
    @kept = []
    @kept_numbers = {}.compare_by_identity
    MISSING = proc { |hash, key| Drover.ask('missing', Values.number_of(hash), key) }

    # The ways to ask for a key that pass a hash's default by.
    module Watched
      %i[key? has_key? include? member? fetch].each do |name|
        define_method(name) do |key, *rest, &block|
          self[key]
          super(key, *rest, &block)
        end
      end

      # To the compiler, this key stands for all facts.
      %i[each each_key keys values to_a to_json to_yaml select reject merge].each do |name|
        define_method(name) do |*args, &block|
          self['*']
          super(*args, &block)
        end
      end
    end

    class << self
      def read(bytes)
        message, fresh, watched = Marshal.load(bytes)
        fresh.each do |collection|
          @numbers[collection] = @collections.size
          @collections << collection
        end
        watched.each { |hash| hash.extend(Watched).default_proc = MISSING }
        message
      end

      def lent(number) = @collections[number]
      def number_of(collection) = @numbers[collection]
      def kept(number) = @kept[number]
      def keep(object) = @kept_numbers[object] ||= (@kept << object).size - 1

      def write(value, out)
        case value
        when String then out << "s#{value.bytesize};" << value.b
        when nil, :undef then out << 'n;'
        when true then out << 't;'
        when false then out << 'u;'
        when Integer then out << "i#{value};"
        when Float then out << "f#{value};"
        when Array
          out << "a#{value.size},#{@numbers[value]};"
          value.each { |item| write(item, out) }
        when Hash
          out << "h#{value.size},#{@numbers[value]};"
          value.each_pair { |key, item| write(item, write(key, out)) }
        else write_object(value, out)
        end
        out
      end

      private

      def write_object(value, out)
        types = Puppet::Pops::Types
        case value
        when :default then out << 'd;'
        when Symbol then write(value.to_s, out << 'Y;')
        when Handle then out << "H#{value.handle};"
        when Regexp then write(value.options & 7 == 0 ? value.source : value.to_s, out << 'R;')
        when types::PSensitiveType::Sensitive then write(value.unwrap, out << 'S;')
        when types::PBinaryType::Binary then write(value.binary_buffer, out << 'B;')
        when Deferred then write([value.name, value.arguments], out << 'D;')
        when Puppet::Resource then write([value.type, value.title], out << 'C;')
        else write(Kernel.instance_method(:class).bind_call(value).to_s, out << "O#{keep(value)};")
        end
      end
    end
  end

  # How Marshal gets an array or a hash that came earlier.
  class Lent
    def self._load(number) = Values.lent(number.to_i)
  end

  # How Marshal gets an object that Ruby code gave to the compiler.
  class Kept
    def self._load(number) = Values.kept(number.to_i)
  end

  class Deferred
    include Partial
    attr_reader :name, :arguments

    def marshal_load(fields)
      @name, @arguments = fields
    end

    def to_s = Drover.ask('text', self)
    alias inspect to_s
  end

  module Jobs
    def self.text(number) = Values.kept(number).to_s
  end
end
