# Loads the file of a resource type just far enough to learn its parameters, namevars and title patterns. The rest of
# Puppet is absent here, so whatever else the file touches is a stand-in. The interpreter is thrown away afterwards.
module Drover
  # Takes any call, holds any constant, and can be inherited from.
  module Anything
    def method_missing(*) = Anything.make
    def respond_to_missing?(name, *) = !name.start_with?('to_')
    def const_missing(name) = const_set(name, Anything.make)
    def include(*mixins) = mixins.grep_v(Class).each { |mixin| super(mixin) }

    def self.make
      Class.new { def initialize(*) = nil }.extend(Anything).tap { |made| made.include(Instance) }
    end

    module Instance
      def method_missing(name, *) = name.start_with?('to_') ? super : Anything.make
    end
  end

  def self.refuse(_) = Anything.make
  def self.ask(*) = nil

  class Outline
    # What a type may call without adding to its parameters.
    HARMLESS = /\A(auto(require|before|notify|subscribe)|apply_to_\w+|desc|doc=|feature|validate|provide|defaultprovider=?)\z/

    class << self
      attr_accessor :found, :is_doubtful
      attr_reader :name

      def attributes = @attributes ||= {}
      def const_missing(name) = Object.const_get(name)

      def newparam(name, options = {}, &block)
        is_key = name.to_s == 'name' || options[:namevar]
        parameter = Anything.make
        parameter.define_singleton_method(:isnamevar) { is_key = true }
        parameter.class_eval(&block) if block
        attributes[name.to_s] = is_key
      end

      def newproperty(name, *) = attributes[name.to_s] = false
      def newcheck(name, *) = newproperty(name)
      def ensurable(*) = newproperty(:ensure)
      def providify = nil

      def include(*mixins) = mixins.grep_v(Class).each { |mixin| super(mixin) }

      def method_missing(name, *)
        Outline.is_doubtful = true unless name.match?(HARMLESS)
        Anything.make
      end

      def describe
        patterns = respond_to?(:title_patterns) ? title_patterns : nil
        { 'parameters' => Outline.is_doubtful ? nil : [*attributes.keys, 'provider'],
          'keys' => attributes.select { |_, is_key| is_key }.keys,
          'allowsTwins' => @isomorphic == false || (respond_to?(:isomorphic?) && !isomorphic?),
          'patterns' => patterns&.map { |regexp, targets| [source_of(regexp), targets.map { |target| describe_target(*target) }] } }
      end

      def source_of(regexp) = (regexp.options & 7).zero? ? regexp.source : regexp.to_s

      # A capture that Ruby code goes on to change has no name here.
      def describe_target(name, change = nil)
        sample = BasicObject.new
        name.to_s if change.nil? || (sample.equal?(change.call(sample)) && change.call(nil).nil?)
      rescue StandardError
        nil
      end
    end
  end

  # Posts an outline for each file, or nothing for one that does not load.
  def self.outline_types
    load_path, files = receive
    $LOAD_PATH.concat(load_path)
    files.each do |file|
      Outline.found = Outline.is_doubtful = nil
      load(file)
      post(Outline.found.describe)
    rescue StandardError, ScriptError
      post(nil)
    end
  end
end

module Kernel
  alias outline_require require

  def require(name)
    outline_require(name)
  rescue LoadError
    false
  end
end

def Object.const_missing(_) = Drover::Anything.make

module Puppet
  %i[Parameter Property Provider].each { |name| const_set(name, Drover::Anything.make) unless const_defined?(name, false) }

  class Type
    extend Drover::Anything

    def self.newtype(name, options = {}, &block)
      type = Drover::Outline.found = Class.new(Drover::Outline)
      type.instance_variable_set(:@name, name.to_sym)
      Drover::Outline.is_doubtful = true if options[:parent]
      type.class_eval(&block)
      type
    end

    def self.type(name)
      Drover::Outline.found&.name == name.to_sym ? Drover::Outline.found : Drover::Anything.make
    end
  end

  module ResourceApi
    extend Drover::Anything

    def self.register_type(definition)
      Puppet::Type.newtype(definition[:name]) do
        definition[:attributes].each do |name, options|
          attributes[name.to_s] = (options[:behaviour] || options[:behavior]).to_s == 'namevar'
        end
        patterns = definition[:title_patterns]&.map { |one| Regexp.new(one[:pattern]) }
        define_singleton_method(:title_patterns) { patterns&.map { |regexp| [regexp, regexp.names.map { |name| [name] }] } }
      end
    end
  end
end
