Puppet::Functions.create_function(:'shop::describe') do
  local_types { type 'Side = Enum[north, south]' }
  dispatch(:number) { param 'Integer[0]', :number }
  dispatch :words do
    param 'String', :first
    repeated_param 'String[1]', :others
    return_type 'String'
  end
  dispatch(:sides) { param 'Array[Side]', :sides }

  def number(number) = "number #{number}"
  def words(first, *others) = "#{first} and #{others.size} more"
  def sides(sides) = { 'sides' => sides }
end
