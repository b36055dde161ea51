# Loads Puppet as `puppet apply` does, with the run's modules in place of the host's.
require 'fileutils'

module Drover
  MODULES = File.expand_path('../modules', __dir__)

  # What JSON can hold. Paths are told from the module's folder, as its author knows them.
  def self.plain(value)
    case value
    when Hash then value.map { |key, entry| [plain(key.to_s), plain(entry)] }.to_h
    when Array then value.map { |entry| plain(entry) }
    when Integer, Float, true, false, nil then value
    else value.to_s.dup.force_encoding('UTF-8').scrub.gsub("#{MODULES}/", '')
    end
  end

  module Runtime
    # The types that Puppet's makers ship apart from its core, which Debian keeps among other modules.
    def self.link_core_modules
      FileUtils.mkdir_p(MODULES)
      Puppet[:basemodulepath].split(File::PATH_SEPARATOR).flat_map { |path| Dir["#{path}/*_core"] }.each do |folder|
        link = File.join(MODULES, File.basename(folder))
        File.symlink(folder, link) unless File.exist?(link) || !File.exist?(folder)
      end
    end

    def self.start
      require 'puppet'
      # An agent that once ran here has left copies of modules' code in its own libdir.
      Puppet.initialize_settings(['--libdir', "#{__dir__}/none", '--default_file_terminus', 'file_server'])
      Puppet[:color] = 'false'
      link_core_modules
      environment = Puppet::Node::Environment.create(:production, [MODULES])
      environment.each_plugin_directory { |folder| $LOAD_PATH << folder }
      Puppet.push_context(current_environment: environment, environments: Puppet::Environments::Static.new(environment))
      Puppet.push_context(loaders: Puppet::Pops::Loaders.new(environment, true), rich_data: true)
      listen
    end

    def self.listen
      heard = @heard = []
      Puppet::Util::Log.newdesttype(:drover) { define_method(:handle) { |message| heard << message } }
      Puppet::Util::Log.newdestination(:drover)
      Puppet::Util::Log.level = :notice
    end

    # What Puppet logs while the block runs.
    def self.logging
      earlier = @heard.length
      yield
      @heard.drop(earlier)
    end

    def self.warnings_in(logs)
      logs.reject { |log| log.level == :notice }.map do |log|
        source = log.source[/[^\/\[]+\[[^\]]*\](?=(\/\w+)?\z)/]
        [source, log.message].compact.join(': ')
      end
    end
  end
end
