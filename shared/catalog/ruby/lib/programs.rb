# The usual ways to run a program. They work in a deferred call, on the host, and are refused while compiling.
module Drover
  class Status
    include Partial
    attr_reader :exitstatus

    def initialize(exitstatus)
      @exitstatus = exitstatus
    end

    def success? = exitstatus.zero?
    def exited? = true
    def to_i = exitstatus << 8
    def ==(other) = to_i == other.to_i
  end

  # What `Puppet::Util::Execution.execute` gives.
  class Output < String
    attr_accessor :exitstatus
  end

  # Takes arguments as `system` does. Gives the output, the error output and the status.
  def self.run(*words, combine: false, stdin_data: '', chdir: nil, **others)
    refuse("the option #{others.keys.first} for a program") unless others.empty?
    variables = words.first.is_a?(Hash) ? words.shift : {}
    lines = variables.map { |name, value| value ? "export #{"#{name}=#{value}".shellescape}" : "unset #{name.to_s.shellescape}" }
    lines << "cd #{chdir.to_s.shellescape} || exit" if chdir
    lines << 'exec 2>&1' if combine
    lines << (words.size == 1 && words[0].is_a?(String) ? words[0] : "exec #{words.flatten.shelljoin}")
    output, errors, code = ask('run', lines.join("\n"), stdin_data.to_s, *place_in(caller))
    [output, errors, $drover_status = Status.new(code)]
  end

  # Ruby raises where a shell would say that it has no such program.
  def self.capture(...)
    run(...).tap { |_, errors, status| raise Errno::ENOENT, errors.strip if status.exitstatus == 127 }
  end
end

alias $? $drover_status
alias $CHILD_STATUS $drover_status

module Kernel
  def `(command) = Drover.capture(command).first

  def system(*words, exception: false, **options)
    status = Drover.run(*words, **options).last
    raise "Command failed with exit #{status.exitstatus}" if exception && !status.success?

    status.success? unless status.exitstatus == 127
  end
  module_function :`, :system
end

module Open3
  extend Drover::Partial

  def self.capture3(...) = Drover.capture(...)
  def self.capture2(...) = Drover.capture(...).values_at(0, 2)
  def self.capture2e(*words, **options) = capture2(*words, combine: true, **options)
end

module Puppet::Util::Execution
  def self.execute(command, options = { failonfail: true, combine: true })
    settings = { chdir: options[:cwd], combine: options[:combine], **options.except(:failonfail, :combine, :cwd, :custom_environment, :sensitive) }
    output, _, status = Drover.run({ 'LC_ALL' => 'C', **options.fetch(:custom_environment, {}) }, command, **settings)
    if options[:failonfail] && !status.success?
      shown = options[:sensitive] ? '[redacted]' : Array(command).join(' ')
      raise Puppet::ExecutionFailure, "Execution of '#{shown}' returned #{status.exitstatus}: #{output.strip}"
    end

    Drover::Output.new(output).tap { |text| text.exitstatus = status.exitstatus }
  end
end
