# The facts in the modules' lib/facter. Facter is asked for them by name, so it resolves only those of its own that they
# use. Some of the others would call a cloud's metadata service.
module Drover
  module Facts
    NAMES = []

    module Noting
      def add(name, *, &block)
        NAMES << name.to_s.downcase
        super
      end

      def define_fact(name, *, &block)
        NAMES << name.to_s.downcase
        super
      end
    end

    # `known` has the facts from elsewhere, such as facts.d, on which these may build. `wanted` names some of Facter's own.
    def self.resolve(known, wanted)
      errors = []
      Facter.reset
      Facter.on_message { |level, message| errors << message.to_s.lines.first if level.to_s == 'error' }
      Puppet.initialize_facts
      known.each { |name, value| Facter.add(name, weight: -1) { setcode { value } } }
      Facter.singleton_class.prepend(Noting)
      Facter.search(*Dir["#{MODULES}/*/lib/facter"].sort)
      Facter.loadfacts
      values = (NAMES | wanted).map { |name| [name, Facter.value(name)] }.to_h.compact
      forget((NAMES | wanted) - values.keys)
      { values: values, errors: errors.uniq }
    end

    # Under Puppet a fact without a value is tried again when a provider asks, as for the version of a package that the
    # run has installed. Facter 4 would repeat its answer to the question by name, and has no call to drop only that.
    def self.forget(names)
      answers = Facter.instance_variable_get(:@already_searched)
      names.each { |name| answers.delete(name) } if answers
    end
  end
end
