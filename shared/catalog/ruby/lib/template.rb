# ERB templates.
module Puppet
  module Parser
    class TemplateWrapper
      include Drover::Logging

      def initialize(scope, file)
        @__scope__ = scope
        @__file__ = file
      end

      def scope = @__scope__
      def file = @__file__
      def has_variable?(name) = scope.include?(name)
      def classes = scope.catalog.classes
      def all_tags = scope.catalog.tags
      def to_s = "template[#{file || 'inline'}]"
      alias inspect to_s
      def __binding__ = binding
    end
  end
end

module Drover
  module Jobs
    # Translating takes longer than rendering, so the compiler keeps the result for all nodes.
    def self.translate(text) = ERB.new(text, trim_mode: '-').src

    # Gives the text, and the variables whose strings the template has changed in place.
    def self.render(scope, program, file, variables)
      wrapper = Puppet::Parser::TemplateWrapper.new(scope, file)
      strings = variables.select { |_, value| value.is_a?(String) }.transform_values(&:dup)
      variables.each { |name, value| wrapper.instance_variable_set("@#{name.gsub(/\W/, '_')}", Drover.borrow(value)) }
      text = wrapper.__binding__.eval(program, file || 'inline template', 0)
      [text, strings.filter_map { |name, before| [name, variables[name]] if variables[name] != before }]
    end
  end
end
