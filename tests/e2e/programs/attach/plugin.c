long probed_in_plugin(long number)
{
    return number + 1;
}
