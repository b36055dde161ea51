# A catalog as Puppet's types need to see it. The hosted resources run here. The native ones are only there to be found,
# as by autorequires and purging. Nothing here changes the host.
module Drover
  class Catalog
    RELATIONSHIPS = %i[before notify require subscribe].freeze

    attr_reader :puppet

    def initialize(request)
      @request = request
      @puppet = Puppet::Resource::Catalog.new(request.fetch('node'), Puppet.lookup(:current_environment))
      @hosted = {}.compare_by_identity
      @parents = {}.compare_by_identity
      # A type may respell a title, and the controller knows a resource as the manifest has it.
      @references = {}.compare_by_identity
      @declared = {}
      @altered = []
      @faults = []
      Puppet[:noop] = request.fetch('noop')
      Puppet[:show_diff] = request.fetch('diff')
    end

    # What the controller needs to put all resources in one order.
    def describe
      logs = Runtime.logging do
        store_files
        @request.fetch('resources').each { |data| add(data) }
        @request.fetch('aliases').each { |data| add(data) unless @puppet.resource(data['reference']) }
        @request.fetch('edges').each { |pair| contain(*pair.map { |reference| find(reference) }) }
        prepare if @faults.empty?
      end
      return { faults: @faults } unless @faults.empty?

      { faults: [], resources: entries, relationships: @relationships, warnings: Runtime.warnings_in(logs) }
    end

    def find(reference)
      @declared[reference] || @puppet.resource(reference)
    end

    # The resources that Ruby code has altered since the last call. Native ones among them must run here from now on.
    def take_altered
      @altered.slice!(0..-1).uniq.map { |resource| name_of(resource) }
    end

    private

    def name_of(resource)
      @references[resource] || resource.ref
    end

    def store_files
      @request.fetch('files').each do |name, (mode, content)|
        path = File.join(MODULES, name)
        FileUtils.mkdir_p(content ? File.dirname(path) : path)
        File.binwrite(path, content.unpack1('m')) if content
        # For source_permissions. The owner must still be able to fill and remove it.
        File.chmod(mode | (content ? 0o600 : 0o700), path)
      end
    end

    def blaming(reference)
      yield
    rescue StandardError, ScriptError => e
      @faults << { resource: reference, message: e.message }
    end

    def add(data)
      blaming(data['reference']) do
        next add_native(data) unless data['hosted']
        raise "Puppet on the host has no type '#{data['type'].downcase}'" unless Puppet::Type.type(data['type'])

        @hosted[declare(data, realize(data, Puppet::Type.type(data['type'])))] = true
      end
    end

    def declare(data, resource)
      @puppet.add_resource(resource)
      @references[resource] = data['reference']
      @declared[data['reference']] = resource
    end

    def realize(data, type)
      resource = Puppet::Resource.from_data_hash({ 'parameters' => {} }.merge(data)).copy_as_resource
      resource.catalog = @puppet
      resource.resource_type = type
      type.new(resource)
    end

    # One that Puppet cannot make, as for lack of its type, is at least there by its name.
    def add_native(data)
      resource = begin
        realize(data, data['contains'] ? Puppet::Type.type(:component) : Puppet::Type.type(data['type']))
      rescue StandardError, ScriptError
        realize(data.slice('type', 'title', 'tags'), Puppet::Type.type(:component))
      end
      declare(data, resource)
      watch(resource) unless data['contains']
    end

    def watch(resource)
      return if resource.singleton_methods.include?(:[]=)

      adopt = method(:adopt)
      resource.define_singleton_method(:[]=) do |name, value|
        adopt.call(self) unless RELATIONSHIPS.include?(name.to_sym)
        super(name, value)
      end
    end

    def adopt(resource)
      raise "#{resource.ref} cannot be altered from Ruby" if resource.is_a?(Puppet::Type.type(:component))

      @altered << resource
      @hosted[resource] = true
    end

    def contain(container, resource)
      @puppet.add_edge(container, resource) if container && resource
    end

    def prepare
      @puppet.make_default_resources
      @hosted.keys.each { |resource| blaming(name_of(resource)) { generate_from(resource) } }
      adopt_file_sharers
      @hosted.each_key { |resource| watch(resource) }
      @altered.clear
      @relationships = []
      @puppet.resources.each { |resource| blaming(name_of(resource)) { relate(resource) } }
    end

    def generate_from(resource)
      resource.eachparameter { |parameter| parameter.post_compile if parameter.respond_to?(:post_compile) }
      return unless resource.respond_to?(:generate)

      earlier = @puppet.resource_refs
      generator = Puppet::Transaction::AdditionalResourceGenerator.new(@puppet, nil, nil)
      generator.generate_additional_resources(resource)
      (@puppet.resource_refs - earlier).each do |reference|
        made = @puppet.resource(reference)
        @hosted[made] = true
        @parents[made] = resource
      end
    end

    # Such a provider reads a whole file once and writes it back later, which would undo a native edit in between.
    def adopt_file_sharers
      return unless defined?(Puppet::Provider::ParsedFile)

      types = @hosted.keys.select { |resource| resource.provider.is_a?(Puppet::Provider::ParsedFile) }.map(&:class).uniq
      @puppet.resources.each { |resource| adopt(resource) if types.include?(resource.class) }
    end

    # Each relationship is the earlier resource, the later one, whether it refreshes, and whether it is automatic.
    def relate(resource)
      RELATIONSHIPS.each do |name|
        refreshes = %i[notify subscribe].include?(name)
        [resource[name]].flatten.compact.each do |written|
          other = find(written.to_s)
          next unless other && (@hosted[resource] || @hosted[other])

          pair = %i[before notify].include?(name) ? [resource, other] : [other, resource]
          @relationships << [*pair.map { |one| name_of(one) }, refreshes, false]
        end
      end
      relate_automatically(resource) if @hosted[resource]
    end

    def relate_automatically(resource)
      resource.pre_run_check
      %i[require subscribe before notify].each do |name|
        resource.send("auto#{name}", @puppet).each do |edge|
          @relationships << [name_of(edge.source), name_of(edge.target), %i[notify subscribe].include?(name), true]
        end
      end
    end

    def entries
      last_declared = nil
      @puppet.resources.map do |resource|
        last_declared = @references[resource] || last_declared
        entry_for(resource).merge(follows: last_declared) if @hosted[resource]
      end.compact
    end

    def entry_for(resource)
      keys = resource.class.key_attributes
      names = keys.length == 1 && resource.isomorphic? ? [resource.original_parameters[keys.first], resource[keys.first]] : []
      { resource: name_of(resource), names: names.compact, parent: @references[@parents[resource]], tags: resource.tags.to_a }
    end
  end
end
